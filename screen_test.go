package mayfly_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
)

func TestScreen(t *testing.T) {
	keys := strings.Fields("input allow deny rule line message")
	cases.Run(t, os.DirFS("testdata/screen"), "*.py", keys, func(t *testing.T, c cases.Case) {
		sandbox := shared
		if c.All("allow") != nil || c.All("deny") != nil {
			sandbox = start(t, func(config *mayfly.Config) {
				config.Policy.AllowOnly = c.All("allow")
				config.Policy.Deny = c.All("deny")
			})
		}
		request := mayfly.Request{Code: c.Code}
		for name, content := range c.Files() {
			request.Files = append(request.Files, mayfly.File{Name: name, Data: []byte(content)})
		}
		if c.All("rule") == nil {
			run(t, sandbox, request, mayfly.StatusSuccess)
			return
		}
		result := run(t, sandbox, request, mayfly.StatusDenied)
		c.Equal(t, "rule", result.Error.Rule)
		c.Equal(t, "line", strconv.Itoa(result.Error.Line))
		c.Contains(t, "message", result.Error.Message)
		if result.Stdout != "" || result.Engine != "" {
			t.Errorf("it ran, on %q, and printed %q", result.Engine, result.Stdout)
		}
	})
}

func TestScreenOff(t *testing.T) {
	sandbox := start(t, func(config *mayfly.Config) { config.Policy.Screen = false })
	run(t, sandbox, mayfly.Request{Code: "import socket; object.__subclasses__()[0]"}, mayfly.StatusSuccess)
}

func TestTheCodeCannotBeScreenedAgain(t *testing.T) {
	code := "from mayfly import _host; _host.ask('screen', _host.pack(b''))"
	if result := run(t, shared, mayfly.Request{Code: code}, mayfly.StatusFailed); result.Error.Type != "HostError" {
		t.Errorf("%+v", result.Error)
	}
}

func TestCodeThatDoesNotParse(t *testing.T) {
	for name, code := range map[string]string{
		"syntax":   "print('ran')\ndef f(:",
		"null":     "print('ran')\n\x00",
		"brackets": strings.Repeat("(", 100_000),
		"chain":    "print('ran')\n1" + strings.Repeat("+1", 200_000),
	} {
		result, err := shared.Run(t.Context(), mayfly.Request{Code: code})
		if err != nil || result.Status != mayfly.StatusFailed || result.Stdout != "" {
			t.Errorf("%s: %+v, %v", name, result, err)
		}
	}
}

func TestExplainRunsNothing(t *testing.T) {
	e, err := shared.Explain(t.Context(), mayfly.Request{Code: "import json, csv\nwhile True: pass"})
	if err != nil {
		t.Fatal(err)
	}
	if e.Verdict != mayfly.VerdictAllowed || e.Engine != "wasm" || strings.Join(e.Imports, " ") != "csv json" {
		t.Errorf("%+v", e)
	}
}
