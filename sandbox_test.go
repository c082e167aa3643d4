package mayfly_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func TestTheResultsJSON(t *testing.T) {
	result := run(t, shared, mayfly.Request{Code: "open('e', 'w').close(); print(1); 42"}, mayfly.StatusSuccess)
	if result.ID == "" || result.Usage.WallMS <= 0 || result.Usage.PeakMemoryBytes <= 0 {
		t.Errorf("%+v", result)
	}
	result.ID = ""
	result.Usage = mayfly.Usage{}

	got, err := json.Marshal(result)
	want := `{"id":"","status":"success","exit_code":0,"engine":"wasm",` +
		`"route":{"reason":"standard library only","escalated":false},` +
		`"stdout":"1\n","stderr":"","truncated":[],"value":{"text":"42","json":42},"displays":[],` +
		`"files":[{"name":"e","size":0,"base64":""}],"usage":{"wall_ms":0,"peak_memory_bytes":0}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTheMessageNamesTheLimitInForce(t *testing.T) {
	const spin = "while True: pass"
	sandbox := start(t, func(c *mayfly.Config) { c.Limits.Timeout = 300 * time.Millisecond })
	result := run(t, sandbox, mayfly.Request{Code: spin, Timeout: time.Hour}, mayfly.StatusTimeout)
	contains(t, result.Error.Message, "300ms")
	result = run(t, sandbox, mayfly.Request{Code: spin, Timeout: 20 * time.Millisecond}, mayfly.StatusTimeout)
	contains(t, result.Error.Message, "20ms")

	const hoard = "b'x' * (100 << 20)"
	sandbox = start(t, func(c *mayfly.Config) { c.Limits.Memory = 64 << 20 })
	result = run(t, sandbox, mayfly.Request{Code: hoard, Memory: 1 << 40}, mayfly.StatusOutOfMemory)
	contains(t, result.Error.Message, "64 MiB")
	result = run(t, sandbox, mayfly.Request{Code: "1", Memory: 1 << 20}, mayfly.StatusOutOfMemory)
	contains(t, result.Error.Message, "1 MiB")
}

func TestLongOutputKeepsItsHeadAndTailAndStreamsTheSame(t *testing.T) {
	const code = `import sys
for i in range(5000): print('é', i); print(i, '/etc' + '/passwd', file=sys.stderr)
'done'`
	streamed := map[mayfly.EventKind]string{}
	result := run(t, shared, mayfly.Request{
		Code:   code,
		Stream: func(e mayfly.Event) { streamed[e.Kind] += e.Text },
	}, mayfly.StatusSuccess)

	hasHeadAndTail := strings.HasPrefix(result.Stdout, "é 0\n") && strings.HasSuffix(result.Stdout, "é 4999\n")
	if !hasHeadAndTail || len(result.Stdout) > 1000 {
		t.Errorf("stdout is %q", result.Stdout)
	}
	contains(t, result.Stderr, "4999 <path>\n", "bytes left out")
	if !slices.Equal(result.Truncated, []string{"stdout", "stderr"}) || result.Value.Text != "'done'" {
		t.Errorf("%+v", result)
	}
	if streamed[mayfly.EventStdout] != result.Stdout || streamed[mayfly.EventStderr] != result.Stderr {
		t.Errorf("the stream was %q", streamed)
	}
}

// The stream's first call waits for the code to read stdin, which it does after more output.
func TestASlowStreamDoesNotHoldTheCode(t *testing.T) {
	read := make(chan struct{})
	stdin := func(p []byte) (int, error) {
		close(read)
		return copy(p, "x"), nil
	}
	run(t, shared, mayfly.Request{
		Code:        "import sys\nfor i in range(100): print(i)\nsys.stdin.read(1)",
		StdinReader: readerFunc(stdin),
		Stream:      func(mayfly.Event) { <-read },
	}, mayfly.StatusSuccess)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestBadRequests(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	huge := filepath.Join(dir, "huge")
	if err := errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, 1<<30+1)); err != nil {
		t.Fatal(err)
	}

	files := func(list ...mayfly.File) mayfly.Request { return mayfly.Request{Files: list} }
	for want, request := range map[string]mayfly.Request{
		"limits.code":        {Code: strings.Repeat("#", 8<<20+1)},
		"limits.stdin":       {Stdin: strings.Repeat("x", 1001)},
		"stdin is over":      {Code: "open(0).read()", StdinReader: strings.NewReader(strings.Repeat("x", 1001))},
		"limits.input_files": {Files: make([]mayfly.File, 1001)},
		"limits.input_bytes": files(mayfly.File{Path: huge}),
		"not UTF-8":          {Code: "'\xff'"},
		"timeout is neg":     {Timeout: -1},
		"memory limit is":    {Memory: -1},
		"no engine":          {Engine: "docker"},
		"name of a user":     {User: "a\nb"},
		"no name":            files(mayfly.File{}),
		"relative path":      files(mayfly.File{Name: "a/../../b"}),
		"too long":           files(mayfly.File{Name: strings.Repeat("n", 256)}),
		"two files":          files(mayfly.File{Name: "a"}, mayfly.File{Name: "./a"}),
		"file and a folder":  files(mayfly.File{Name: "a/b"}, mayfly.File{Name: "a"}),
		"no such file":       files(mayfly.File{Path: filepath.Join(dir, "none")}),
		"not a regular":      files(mayfly.File{Path: pipe}),
		"both Data and":      files(mayfly.File{Path: huge, Data: []byte{}}),
	} {
		_, err := shared.Run(t.Context(), request)
		if !errors.Is(err, mayfly.ErrInvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCancellingIsAnErrorAndADeadlineIsAResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := shared.Run(ctx, mayfly.Request{
		Code:   "print()\nwhile True: pass",
		Stream: func(mayfly.Event) { cancel() },
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}

	ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	result, err := shared.Run(ctx, mayfly.Request{Code: "while True: pass"})
	if err != nil || result.Status != mayfly.StatusTimeout {
		t.Errorf("%+v, %v", result, err)
	}
}
