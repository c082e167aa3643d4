package mayfly_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func TestSecretsLeaveByNoField(t *testing.T) {
	const beginning = `import sys, json
s = input()
for c in s: print(c, end=''); print(c, end='', file=sys.stderr)
print(json.dumps(s), s.encode()); display(s)
`
	for _, ending := range []string{
		"s",
		"{s: [s]}",
		"raise ValueError(s)",
		"{}[s]",
		"raise type(s, (Exception,), {})",
		"[31415926]",
		"'x' * 990 + s",
	} {
		result, err := shared.Run(t.Context(), mayfly.Request{Code: beginning + ending, Stdin: secret})
		if err != nil {
			t.Fatal(err)
		}
		fields := []any{result.Stdout, result.Stderr, result.Value, result.Error, string(result.Displays[0].Data)}
		text, err := json.Marshal(fields)
		if err != nil || strings.Contains(string(text), "hunter") || strings.Contains(string(text), "3141") {
			t.Errorf("%s: %s, %v", ending, text, err)
		}
	}
}

func TestErrorsKeepWhatMendsTheCode(t *testing.T) {
	const code = `import json, sys
text = input(); print(text); print(text, file=sys.stderr)
json.load(open('a.json'))`
	files := []mayfly.File{{Name: "a.json", Data: []byte("{")}}
	request := mayfly.Request{Code: code, Files: files, Stdin: "/etc/passwd A_KEY=1"}
	result := run(t, shared, request, mayfly.StatusFailed)
	if result.Stdout != "/etc/passwd A_KEY=1\n" || result.Stderr != "<path> A_KEY=<redacted>\n" {
		t.Errorf("stdout %q, stderr %q", result.Stdout, result.Stderr)
	}
	contains(t, result.Error.Traceback,
		`File "<code>", line 3`, "json.load(open('a.json'))", `File "json/decoder.py"`, "JSONDecodeError")
}

func TestErrorsShowWhatTheCodeSpellsOut(t *testing.T) {
	for code, want := range map[string]string{
		`{}['/checkout/step2']`:           `'/checkout/step2'`,
		`int('SKU=A17')`:                  `invalid literal for int() with base 10: 'SKU=A17'`,
		`{}['/checkout' + '/step2']`:      `'<path>'`,
		`{}['/mnt/data' + '/a.csv']`:      `'a.csv'`,
		`{}['HOST=' + 'db']`:              `'HOST=<redacted>'`,
		`{}['/a/31415926']`:               `'<path>'`,
		`raise OSError('PASSWORD=hush1')`: `PASSWORD=<redacted>`,
	} {
		failure := run(t, shared, mayfly.Request{Code: code}, mayfly.StatusFailed).Error
		if failure.Message != want || !strings.HasSuffix(failure.Traceback, want+"\n") {
			t.Errorf("%s: want %s, got %+v", code, want, failure)
		}
	}

	const warning = "import sys; print('skipping /checkout/step2', file=sys.stderr)"
	contains(t, run(t, shared, mayfly.Request{Code: warning}, mayfly.StatusSuccess).Stderr, "/checkout/step2")
}

func TestTheHostsErrorsAreSanitized(t *testing.T) {
	_, err := shared.Run(t.Context(), mayfly.Request{Files: []mayfly.File{{Name: "/home/" + secret}}})
	if !errors.Is(err, mayfly.ErrInvalidRequest) {
		t.Fatal(err)
	}
	if strings.Contains(err.Error(), "home") || strings.Contains(err.Error(), "hunter") {
		t.Error(err)
	}
}
