package batch

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func encodeLine(value any) ([]byte, error) {
	line, err := json.Marshal(value)
	return append(line, '\n'), err
}

func TestEachLineHasItsAnswerInOrder(t *testing.T) {
	config := mayfly.DefaultConfig()
	config.Runtime.Dir = testenv.Runtime()
	config.GVisor.Host = testenv.NoDocker
	sandbox, err := mayfly.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer sandbox.Close()

	b := Batch{
		Sandbox: sandbox,
		Limits:  mayfly.LimitsConfig{Code: 100},
		Workers: 4,
		Files:   []mayfly.File{{Name: "a", Data: []byte("common")}},
		Encode:  encodeLine,
	}
	lines := []string{
		`{"code": "import time; time.sleep(0.1); n = 1; n", "notebook": "n"}`,
		`{"code": "n + 1", "notebook": "n"}`,
		``,
		`{"code`,
		strings.Repeat(" ", 2<<20),
		`{"code": "open('a').read()"}`,
		`{"code": "open('a').read()", "files": [{"name": "a", "text": "own"}]}`,
		`{"code": "open('a', 'a').write('!')", "notebook": "n"}`,
		`{"code": "open('a').read()", "notebook": "n"}`,
	}
	var out strings.Builder
	if err := b.Run(t.Context(), strings.NewReader(strings.Join(lines, "\n")), &out); err != nil {
		t.Fatal(err)
	}

	want := []string{
		`"text":"1"`,
		`"text":"2"`,
		"line 4: invalid request: it is not JSON",
		"line 5: invalid request: it is longer than",
		`"json":"common"`,
		`"json":"own"`,
		`"status":"success"`,
		`"json":"common!"`,
	}
	if answers := slices.Collect(strings.Lines(out.String())); !slices.EqualFunc(answers, want, strings.Contains) {
		t.Errorf("got:\n%s", out.String())
	}
}
