package recipe

import (
	"bytes"
	"path"
	"regexp"
)

// withoutComments returns a file's code: all but its comments and empty lines. Where in
// doubt it keeps the text, because a needless build costs minutes, while a missed one
// leaves the wrong program in use.
func withoutComments(name string, content []byte) []byte {
	if name == "Dockerfile" && !dockerDirective.Match(content) {
		return withoutCommentLines(content)
	}
	switch path.Ext(name) {
	case ".sh":
		return scan(content, shellTokens, (*scanner).shellToken)
	case ".c", ".cpp", ".h":
		return scan(content, cTokens, (*scanner).cToken)
	case ".py":
		return scan(content, pythonTokens, (*scanner).pythonToken)
	case ".patch":
		return withoutReason(content)
	case ".lock", ".txt", ".in", ".mk", ".local":
		return withoutCommentLines(content)
	default:
		return content
	}
}

// dockerDirective matches a Dockerfile that starts with a line which only looks like a comment.
var dockerDirective = regexp.MustCompile(`^#\s*\w+\s*=`)

// withoutReason drops the text that opens a patch, as apply_patches in sources.sh does.
func withoutReason(patch []byte) []byte {
	start := bytes.Index(patch, []byte("\n--- "))
	if start < 0 || bytes.HasPrefix(patch, []byte("--- ")) {
		return patch
	}
	return patch[start+1:]
}

// withoutCommentLines drops the lines that are empty or start with "#". It keeps one that
// a backslash joins to another line, since dropping that could change the other.
func withoutCommentLines(content []byte) []byte {
	code := make([]byte, 0, len(content))
	continuesPrevious := false
	for line := range bytes.Lines(content) {
		continuesOnNext := bytes.HasSuffix(line, []byte("\\\n"))
		isCode := line[0] != '#' && line[0] != '\n'
		if isCode || continuesPrevious || continuesOnNext {
			code = append(code, line...)
		}
		continuesPrevious = continuesOnNext
	}
	return code
}
