package main

import (
	"bytes"
	"cmp"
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
	source, err := openInput(name)
	if err != nil {
		return "", usagef("reading the script: %w", err)
	}
	defer source.Close()

	content, err := io.ReadAll(io.LimitReader(withoutBOM(source), limit+1))
	if err != nil {
		return "", usagef("reading the script: %w", err)
	}
	if int64(len(content)) > limit {
		return "", usagef("the script is over the limit of %s (limits.code)", settings.Size(limit))
	}
	code, err := decodeScript(content)
	if err != nil {
		return "", usagef("%s: %w", name, err)
	}
	return code, nil
}

// openInput opens a file, or standard input for "-". Closing the result leaves standard input open.
func openInput(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(name)
}

// codingLine is the comment by which a script names its encoding, on its first or second line.
var codingLine = regexp.MustCompile(`^(?:[ \t\f]*(?:#.*)?\r?\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)`)

// codingLineBytes is how far into a script that comment is looked for.
const codingLineBytes = 1024

// webNames translates the names that Python has for an encoding and the web does not.
var webNames = map[string]string{
	"latin-1":     "latin1",
	"iso-latin-1": "latin1",
	"latin-9":     "l9",
	"cp932":       "sjis",
	"cp936":       "gbk",
	"cp949":       "euc-kr",
	"cp950":       "big5",
	"mac-roman":   "macintosh",
	"utf-8-sig":   "utf-8",
}

func decodeScript(content []byte) (string, error) {
	head := content[:min(len(content), codingLineBytes)]
	if match := codingLine.FindSubmatch(head); match != nil {
		decoded, err := decodeAs(string(match[1]), content)
		if err != nil {
			return "", err
		}
		content = decoded
	}

	number := 0
	for line := range bytes.Lines(content) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return "", fmt.Errorf("line %d is not UTF-8 text: save the script as UTF-8", number)
		}
	}
	return string(content), nil
}

// decodeAs converts to UTF-8 from the encoding that Python knows by the name.
func decodeAs(name string, content []byte) ([]byte, error) {
	plainName := strings.ReplaceAll(strings.ToLower(name), "_", "-")
	encoding, err := htmlindex.Get(cmp.Or(webNames[plainName], plainName))
	if err != nil {
		return nil, fmt.Errorf("its encoding %q is not one that mayfly reads: save it as UTF-8", name)
	}
	if encoding == unicode.UTF8 {
		return content, nil
	}
	decoded, err := encoding.NewDecoder().Bytes(content)
	if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
		return nil, fmt.Errorf("it is not %s text, as its coding line says: save it as UTF-8", name)
	}
	return decoded, nil
}
