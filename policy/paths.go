package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	dataFolder = "/mnt/data"
	pathMark   = "<path>" // stands for a path that is none of the code's business
	tmpMark    = "<tmp>"  // stands for /tmp and the folders in it
)

// rootFolders are the names that count as a path when they follow a slash on their own.
var rootFolders = []string{
	"Users", "app", "bin", "boot", "data", "dev", "etc", "home", "lib", "mnt", "opt", "private",
	"proc", "root", "run", "sbin", "srv", "sys", "tmp", "usr", "var", "work", "workspace",
}

var (
	// libraryFolder matches the part of a module's path that comes before its package.
	libraryFolder = regexp.MustCompile(`^/(?:usr|opt)/(?:.*/(?:site|dist)-packages|(?:[^/]+/)?lib/python3[.\d]*)/`)
	// serverAndShare matches what follows the backslashes of \\server\share.
	serverAndShare = regexp.MustCompile(`^[A-Za-z][\w.-]{3,}\\+\w\w`)
)

// withoutPaths replaces each absolute path by as much of it as the code itself needs.
// In a line of source a path can only be in a literal or a comment: elsewhere a slash divides.
func withoutPaths(line string, isSource bool, code *submittedCode) string {
	if !strings.ContainsAny(line, `/\`) {
		return line
	}

	var clean strings.Builder
	literals := literalTracker{line: line}
	copied := 0 // line[:copied] is dealt with

	for i := 0; i < len(line); i++ {
		if !mayStartPath(line[i:]) || continuesToken(line[:i]) {
			continue
		}
		prefix, ok := pathPrefix(line[:i], line[i:])
		if !ok {
			continue
		}
		if isSource && literals.inCode(i) {
			continue
		}

		end, quoted := pathEnd(line, i, i+prefix)
		found := line[i:end]
		isPath := prefix > 0 || looksLikePath(found, quoted)
		if isPath && !code.spellsOut(found) {
			clean.WriteString(line[copied:i])
			clean.WriteString(shortenPath(strings.TrimPrefix(found, "file://")))
			copied = end
		}
		i = max(i, end-1)
	}
	return clean.String() + line[copied:]
}

// mayStartPath is a quick test that rules out most positions in a line.
func mayStartPath(text string) bool {
	switch text[0] {
	case '/', '\\', '~':
		return true
	}
	mayBeDrive := len(text) >= 3 && text[1] == ':'
	return mayBeDrive || strings.HasPrefix(text, "file:/")
}

// continuesToken reports whether whatever follows the text is the middle of something,
// such as a relative path, a division or a closing tag.
func continuesToken(text string) bool {
	n := len(text)
	if n == 0 {
		return false
	}

	last := text[n-1]
	if n >= 2 && text[n-2] == '\\' && isWhitespaceEscape(last) {
		return false // it is a line break or a tab in a repr
	}
	return isWord(last) || strings.IndexByte(`./\)]}<*%-~`, last) >= 0 || strings.HasSuffix(text, tmpMark)
}

// isWhitespaceEscape reports whether a backslash before the letter stands for white space.
func isWhitespaceEscape(letter byte) bool {
	return letter == 'n' || letter == 'r' || letter == 't'
}

// pathPrefix reports whether a path can start where before ends and text begins. If a
// prefix such as a drive or a scheme puts that beyond doubt, length is the length of the
// prefix. It is 0 for a plain slash, which may turn out to be something else.
func pathPrefix(before, text string) (length int, ok bool) {
	switch {
	case strings.HasPrefix(text, "file:/"):
		return len("file:/"), true
	case strings.HasPrefix(text, "~/"):
		return len("~/"), true
	case startsWithDrive(text):
		return len(`C:\`), true
	case startsWithShare(text):
		return len(`\\`), true
	case len(text) > 1 && text[0] == '/' && (isWord(text[1]) || text[1] == '.'):
		return 0, true
	case startsWithDoubledSlash(text) && !strings.HasSuffix(before, ":"): // after a colon it is a URL
		return len("//"), true
	default:
		return 0, false
	}
}

// startsWithDrive recognizes C:\folder and C:/folder.
func startsWithDrive(text string) bool {
	if len(text) <= 3 || !isLetter(text[0]) || text[1] != ':' {
		return false
	}
	switch text[2] {
	case '\\':
		return isWindowsPath(text[3:])
	case '/':
		isCapital := text[0] < 'a'
		return isCapital && isWord(text[3])
	default:
		return false
	}
}

// isWindowsPath tells what follows "C:\" from the escape in "x:\n".
func isWindowsPath(rest string) bool {
	if rest[0] == '\\' {
		return true // a repr has doubled the backslash
	}
	if isWhitespaceEscape(rest[0]) {
		return strings.HasPrefix(rest, "temp") || strings.HasPrefix(rest, "tmp")
	}
	return isWord(rest[0])
}

// startsWithShare recognizes \\server\share.
func startsWithShare(text string) bool {
	if !strings.HasPrefix(text, `\\`) {
		return false
	}
	start := text[:min(len(text), 256)]
	return serverAndShare.MatchString(strings.TrimLeft(start, `\`))
}

// startsWithDoubledSlash recognizes //etc/hosts, and not the division in 7 //2.
func startsWithDoubledSlash(text string) bool {
	if !strings.HasPrefix(text, "//") {
		return false
	}
	start := text[:min(len(text), 32)]
	folder, _, hasMore := strings.Cut(strings.TrimLeft(start, "/"), "/")
	return hasMore && slices.Contains(rootFolders, folder)
}

// pathEnd finds the end of the path that begins at start, searching from the end of its
// prefix. A path that opens a quotation runs to the end of it, spaces and all.
func pathEnd(line string, start, prefixEnd int) (end int, quoted bool) {
	rest := line[prefixEnd:]

	if start > 0 && isQuote(line[start-1]) {
		if length := strings.IndexByte(rest, line[start-1]); length >= 0 {
			// In a list such as PATH, each entry is a path of its own.
			if separator := strings.Index(rest[:length], ":/"); separator >= 0 {
				length = separator
			}
			return prefixEnd + length, true
		}
	}

	end = len(line)
	if length := strings.IndexAny(rest, " \t'\"`:;,|<>()[]{}"); length >= 0 {
		end = prefixEnd + length
	}
	withoutPunctuation := strings.TrimRight(line[start:end], ".!?")
	return max(prefixEnd, start+len(withoutPunctuation)), false
}

// looksLikePath tells "/etc" and "/a/b" from the ends of "x /n" and "on /2/2024".
func looksLikePath(text string, quoted bool) bool {
	if strings.Trim(text, "/.0123456789 ") == "" {
		return false
	}
	first, rest, _ := strings.Cut(strings.TrimPrefix(text, "/"), "/")
	return quoted || rest != "" || strings.Contains(first, ".") || slices.Contains(rootFolders, first)
}

// shortenPath keeps what helps to mend the code: the name of one of its own files, or of
// a library's module.
func shortenPath(name string) string {
	name = path.Clean(name)

	if name == dataFolder {
		return "."
	}
	if relative, ok := strings.CutPrefix(name, dataFolder+"/"); ok {
		return relative
	}
	if name == "/tmp" {
		return tmpMark
	}
	if strings.HasPrefix(name, "/tmp/") {
		return tmpMark + "/" + path.Base(name)
	}
	if folder := libraryFolder.FindStringIndex(name); folder != nil {
		return name[folder[1]:]
	}
	return pathMark
}
