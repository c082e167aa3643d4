package upstream

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// summarize returns a line for each entry, or the error.
func summarize(path string) string {
	allow := must(ParseAllowList([]string{"a/*", "b/*"}))
	entries, err := readEntries(path, allow, slog.New(slog.DiscardHandler))
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, e := range entries {
		line := fmt.Sprint(e.name, " ", e.transport, " ", e.url, " ", e.headers)
		if e.url == nil {
			line = fmt.Sprintf("%s %s %q %v", e.name, e.command, e.args, e.env)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestTheFilesOfCommonHosts(t *testing.T) {
	const plain = `{"mcpServers": {"a": {"command": "é"}}}`
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain))
	for _, text := range []string{
		plain,
		"\ufeff" + plain + "\r\n",
		utf16,
		`{"globalShortcut": "", "mcpServers": {"a": {"command": "é", "args": null}, "other": 5}, "preferences": {}}`,
		"{ // VS Code\n" + `"inputs": [], "servers": {"a": {"type": "stdio", "command": "é",},}} // the end`,
		`{"editor.fontSize": 12, "mcp": {"servers": {"a": {"command": "é"}}}}`,
		`{"mcpServers": {"a": {"command": "é", "disabled": false}, "b": {"disabled": true, "url": "${UNSET}"}}}`,
		`{"mcpServers": {"a": {"command": "é", "autoApprove": []}, "b": {"enabled": false}}}`,
	} {
		equal(t, summarize(writeFile(t, text)), "a é [] map[]")
	}
}

func TestEntries(t *testing.T) {
	t.Setenv("SET", "${EMPTY}x")
	t.Setenv("EMPTY", "")
	t.Setenv("HOME", "/me")
	for entry, want := range map[string]string{
		`{"command": "c", "args": [80], "env": {"A": 1.50, "B": true, "C": null}}`: `["80"] map[A:1.50 B:true]`,

		`{"command": "${SET}", "args": ["${env:SET}", "$SET", "${EMPTY}"]}`:  `${EMPTY}x ["${EMPTY}x" "$SET" ""]`,
		`{"command": "c", "args": ["${NO:-a b}", "${EMPTY:-b}", "${NO:-}"]}`: `["a b" "b" ""]`,
		`{"command": "${userHome}${/}c", "env": {"A": "${HOME}"}}`:           `/me/c [] map[A:/me]`,

		`{"url": "http://h/mcp", "headers": {"K": "${HOME}"}}`: "a http http://h/mcp map[K:/me]",
		`{"url": "http://h/sse"}`:                              "a sse",
		`{"url": "http://h/sse", "type": "streamable-http"}`:   "a http",
		`{"serverUrl": "https://h", "type": "sse"}`:            "a sse",

		`"c"`:                                          `the server "a": it must be an object`,
		`{}`:                                           `it needs "command" or "url"`,
		`{"command": ["c"]}`:                           `"command" must be a string`,
		`{"command": "c", "args": "-x"}`:               `"args" must be a list of strings`,
		`{"command": "c", "args": [null]}`:             `"args" must be a list of strings`,
		`{"command": "c", "env": ["A=1"]}`:             `"env" must be an object`,
		`{"command": "c", "env": {"A=": ""}}`:          `a name in "env"`,
		`{"command": "c", "disabled": "true"}`:         `"disabled" must be true or false`,
		`{"command": "c", "url": "http://h"}`:          `both "command" and "url"`,
		`{"command": "c", "type": "http"}`:             `must be "stdio" and not "http"`,
		`{"command": "c", "envFile": ".env"}`:          `"envFile" is not read`,
		`{"command": "c", "command": "d"}`:             `"/a/command" comes twice`,
		`{"command": "c", "args": ["${NO}"]}`:          `"args" needs the variable NO`,
		`{"command": "${input:key}"}`:                  `has ${input:key}, which mayfly cannot fill in`,
		`{"url": "h:80/mcp"}`:                          `"url" must be a URL`,
		`{"url": "http://h", "type": "ws"}`:            `must be "http" or "sse" and not "ws"`,
		`{"url": "http://h", "headers": {"K": "a\n"}}`: `the header "K" has a line break`,
	} {
		contains(t, summarize(writeFile(t, `{"mcpServers": {"a": `+entry+`}}`)), want)
	}
}

func TestTheWorkspaceIsAboveAnEditorsFolder(t *testing.T) {
	project := t.TempDir()
	path := filepath.Join(project, ".vscode", "mcp.json")
	check(os.Mkdir(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(`{"servers": {"a": {"command": "${workspaceFolder}/c"}}}`), 0o600))
	contains(t, summarize(path), project+"/c ")
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                 "it is empty",
		"[]":                                  "it must be an object",
		`{"a": {"command": "c"}}`:             `neither "mcpServers" nor "servers"`,
		`{"mcpServers": []}`:                  "its servers must be an object",
		"{\n\"mcpServers\": {":                "it is not JSON: line 3",
		`{"servers": {"a": {}, "a": {}}}`:     `"/a" comes twice`,
		"{\"servers\": {\"a\": \"\xe9\"}}":    "is not UTF-8",
		`{"servers": {"a": "C:\classified"}}`: "a value is malformed",
		`{"servers": {"a": {}}, "mcpServers": {"a": {}}}`: `two servers named "a"`,
	} {
		got := summarize(writeFile(t, text))
		contains(t, got, want)
		if strings.Contains(got, "classified") {
			t.Errorf("the error quotes a value: %s", got)
		}
	}
	contains(t, summarize(t.TempDir()), "is a directory")
}
