package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// withoutBOM reads text that may start with a byte order mark, of UTF-8 or UTF-16.
func withoutBOM(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// readScript reads a file, or standard input for "-", as Python would decode it.
func readScript(name string, limit int64) (string, error) {
	source := os.Stdin
	if name != "-" {
		var err error
		if source, err = os.Open(name); err != nil {
			return "", usagef("reading the script: %w", err)
		}
		defer source.Close()
	}
	content, err := io.ReadAll(io.LimitReader(withoutBOM(source), limit+1))
	if err != nil {
		return "", usagef("reading the script: %w", err)
	} else if int64(len(content)) > limit {
		return "", usagef("the script is over the limit of %s (limits.code)", settings.Size(limit))
	}
	code, err := decodeScript(content)
	if err != nil {
		return "", usagef("%s: %w", name, err)
	}
	return code, nil
}

// coding is the comment by which a script names its encoding.
var coding = regexp.MustCompile(`^(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)

// pythonNames are the names that Python has for an encoding and the web does not.
var pythonNames = map[string]string{
	"latin-1": "latin1", "iso-latin-1": "latin1", "latin-9": "l9", "cp932": "sjis", "cp936": "gbk", "cp949": "euc-kr",
	"cp950": "big5", "mac-roman": "macintosh", "utf-8-sig": "utf-8",
}

func decodeScript(content []byte) (string, error) {
	if named := coding.FindSubmatch(content[:min(len(content), 1024)]); named != nil {
		name := strings.ReplaceAll(strings.ToLower(string(named[1])), "_", "-")
		if known, ok := pythonNames[name]; ok {
			name = known
		}
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return "", fmt.Errorf("its encoding %q is not one that mayfly reads: save it as UTF-8", named[1])
		} else if encoding != unicode.UTF8 {
			decoded, err := encoding.NewDecoder().Bytes(content)
			if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
				return "", fmt.Errorf("it is not %s text, as its coding line says: save it as UTF-8", named[1])
			}
			content = decoded
		}
	}
	number := 0
	for line := range bytes.Lines(content) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return "", fmt.Errorf("line %d is not UTF-8 text: save the script as UTF-8", number)
		}
	}
	return string(content), nil
}
