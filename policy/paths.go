package policy

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	dataFolder = "/mnt/data"
	somePath   = "<path>"
	scratch    = "<tmp>"
)

// roots are names that make a path of a slash and one word.
var roots = strings.Fields("Users app bin boot data dev etc home lib mnt opt private proc root run sbin srv sys tmp usr var work workspace")

var library = regexp.MustCompile(`^/(?:usr|opt)/(?:.*/(?:site|dist)-packages|(?:[^/]+/)?lib/python3[.\d]*)/`)

// withoutPaths replaces each absolute path by as much of it as the code itself needs.
// In a line of source a path can only be in a literal: elsewhere a slash divides.
func withoutPaths(line string, source bool) string {
	if !strings.ContainsAny(line, `/\`) {
		return line
	}
	var clean strings.Builder
	literals, done := quoting{line: line}, 0
	for i := 0; i < len(line); i++ {
		head := pathHead(line, i)
		if head < 0 || source && literals.inCode(i) {
			continue
		}
		end, quoted := pathEnd(line, i, i+head)
		if found := line[i:end]; head > 0 || looksLikePath(found, quoted) {
			clean.WriteString(line[done:i] + shortened(strings.TrimPrefix(found, "file://")))
			done = end
		}
		i = max(i, end-1)
	}
	return clean.String() + line[done:]
}

// pathHead returns -1 unless a path can start at i. Then it is the length of what
// puts that beyond doubt, such as a drive or a scheme.
func pathHead(line string, i int) int {
	before, rest := line[:i], line[i:]
	if c := rest[0]; c != '/' && c != '\\' && c != '~' && (len(rest) < 3 || rest[1] != ':') && !strings.HasPrefix(rest, "file:/") {
		return -1
	}
	escaped := i >= 2 && line[i-2] == '\\' && strings.IndexByte("nrt", line[i-1]) >= 0 // a repr's line break
	if i > 0 && !escaped && (isWord(line[i-1]) || strings.IndexByte(`./\)]}<*%-~`, line[i-1]) >= 0 || strings.HasSuffix(before, scratch)) {
		return -1
	}
	switch {
	case strings.HasPrefix(rest, "file:/"):
		return len("file:/")
	case strings.HasPrefix(rest, "~/"):
		return 2
	case len(rest) > 3 && isLetter(rest[0]) && rest[1] == ':' && (rest[2] == '\\' && isWindowsPath(rest[3:]) || rest[2] == '/' && isWord(rest[3]) && rest[0] < 'a'):
		return 3
	case strings.HasPrefix(rest, `\\`) && isShare(strings.TrimLeft(rest[:min(len(rest), 256)], `\`)):
		return 2
	case len(rest) > 1 && rest[0] == '/' && (isWord(rest[1]) || rest[1] == '.'):
		return 0
	case len(rest) > 2 && strings.HasPrefix(rest, "//") && !strings.HasSuffix(before, ":"): // not a URL
		if first, _, more := strings.Cut(strings.TrimLeft(rest[:min(len(rest), 32)], "/"), "/"); more && slices.Contains(roots, first) {
			return 2
		}
	}
	return -1
}

// isWindowsPath tells what follows "C:\" from the escape in "x:\n".
func isWindowsPath(rest string) bool {
	return rest[0] == '\\' || isWord(rest[0]) && (strings.IndexByte("nrt", rest[0]) < 0 || strings.HasPrefix(rest, "temp") || strings.HasPrefix(rest, "tmp"))
}

var share = regexp.MustCompile(`^[A-Za-z][\w.-]{3,}\\+\w\w`)

func isShare(rest string) bool { return share.MatchString(rest) }

// pathEnd takes a path that starts a quotation to the end of it, spaces and all.
func pathEnd(line string, start, from int) (end int, quoted bool) {
	if start > 0 && isQuote(line[start-1]) {
		if n := strings.IndexByte(line[from:], line[start-1]); n >= 0 {
			if list := strings.Index(line[from:from+n], ":/"); list >= 0 { // as in PATH
				n = list
			}
			return from + n, true
		}
	}
	end = len(line)
	if n := strings.IndexAny(line[from:], " \t'\"`:;,|<>()[]{}"); n >= 0 {
		end = from + n
	}
	return max(from, start+len(strings.TrimRight(line[start:end], ".!?"))), false
}

// looksLikePath tells "/etc" and "/a/b" from the ends of "x /n" and "on /2/2024".
func looksLikePath(text string, quoted bool) bool {
	first, rest, _ := strings.Cut(strings.TrimPrefix(text, "/"), "/")
	if strings.Trim(text, "/.0123456789 ") == "" {
		return false
	}
	return quoted || rest != "" || strings.Contains(first, ".") || slices.Contains(roots, first)
}

func shortened(name string) string {
	name = path.Clean(name)
	if name == dataFolder {
		return "."
	} else if own, ok := strings.CutPrefix(name, dataFolder+"/"); ok {
		return own
	} else if name == "/tmp" {
		return scratch
	} else if strings.HasPrefix(name, "/tmp/") {
		return scratch + "/" + path.Base(name)
	} else if at := library.FindStringIndex(name); at != nil {
		return name[at[1]:]
	}
	return somePath
}
