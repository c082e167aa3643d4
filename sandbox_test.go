package mayfly_test

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

const secret = `hunter2"ü-hunter2`

var shared *mayfly.Sandbox

func testConfig() mayfly.Config {
	config := mayfly.DefaultConfig()
	config.GVisor.Host, config.GVisor.Pool = testenv.NoDocker, 0
	config.Policy.Secrets = []string{secret, "31415926"}
	config.Limits.Output, config.Limits.Value, config.Limits.Stdin = 1000, 1000, 1000
	return config
}

func TestMain(m *testing.M) {
	testenv.Runtime()
	var err error
	if shared, err = mayfly.New(context.Background(), testConfig()); err != nil {
		log.Fatal(err)
	}
	defer shared.Close()
	m.Run()
}

func start(t *testing.T, adjust func(*mayfly.Config)) *mayfly.Sandbox {
	t.Helper()
	config := testConfig()
	adjust(&config)
	sandbox, err := mayfly.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sandbox.Close() })
	return sandbox
}

func run(t *testing.T, sandbox *mayfly.Sandbox, request mayfly.Request, want mayfly.Status) *mayfly.Result {
	t.Helper()
	result, err := sandbox.Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	if result.Status != want || (result.Error == nil) != (want == mayfly.StatusSuccess) {
		t.Fatalf("the status is %s, want %s: %+v", result.Status, want, result.Error)
	}
	return result
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}

func TestTheResultsJSON(t *testing.T) {
	result := run(t, shared, mayfly.Request{Code: "open('e', 'w').close(); print(1); 42"}, mayfly.StatusSuccess)
	if result.ID == "" || result.Usage.WallMS <= 0 || result.Usage.PeakMemoryBytes <= 0 {
		t.Errorf("%+v", result)
	}
	result.ID, result.Usage = "", mayfly.Usage{}
	got, err := json.Marshal(result)
	want := `{"id":"","status":"success","exit_code":0,"engine":"wasm","route":{"reason":"standard library only","escalated":false},` +
		`"stdout":"1\n","stderr":"","truncated":[],"value":{"text":"42","json":42},"displays":[],` +
		`"files":[{"name":"e","size":0,"base64":""}],"usage":{"wall_ms":0,"peak_memory_bytes":0}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTheMessageNamesTheLimitInForce(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.Limits.Timeout = 300 * time.Millisecond })
	const spin, hoard = "while True: pass", "b'x' * (100 << 20)"
	contains(t, run(t, sandbox, mayfly.Request{Code: spin, Timeout: time.Hour}, mayfly.StatusTimeout).Error.Message, "300ms")
	contains(t, run(t, sandbox, mayfly.Request{Code: spin, Timeout: 20 * time.Millisecond}, mayfly.StatusTimeout).Error.Message, "20ms")
	sandbox = start(t, func(c *mayfly.Config) { c.Limits.Memory = 64 << 20 })
	contains(t, run(t, sandbox, mayfly.Request{Code: hoard, Memory: 1 << 40}, mayfly.StatusOutOfMemory).Error.Message, "64 MiB")
	contains(t, run(t, sandbox, mayfly.Request{Code: "1", Memory: 1 << 20}, mayfly.StatusOutOfMemory).Error.Message, "1 MiB")
}

func TestLongOutputKeepsItsHeadAndTailAndStreamsTheSame(t *testing.T) {
	streamed := map[mayfly.EventKind]string{}
	result := run(t, shared, mayfly.Request{
		Code:   "import sys\nfor i in range(5000): print('é', i); print(i, '/etc/passwd', file=sys.stderr)\n'done'",
		Stream: func(e mayfly.Event) { streamed[e.Kind] += e.Text },
	}, mayfly.StatusSuccess)
	if !strings.HasPrefix(result.Stdout, "é 0\n") || !strings.HasSuffix(result.Stdout, "é 4999\n") || len(result.Stdout) > 1000 {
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
	run(t, shared, mayfly.Request{
		Code:        "import sys\nfor i in range(100): print(i)\nsys.stdin.read(1)",
		StdinReader: readerFunc(func(p []byte) (int, error) { close(read); return copy(p, "x"), nil }),
		Stream:      func(mayfly.Event) { <-read },
	}, mayfly.StatusSuccess)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestSecretsLeaveByNoField(t *testing.T) {
	for _, ending := range []string{"s", "{s: [s]}", "raise ValueError(s)", "{}[s]", "raise type(s, (Exception,), {})", "[31415926]", "'x' * 990 + s"} {
		code := "import sys, json\ns = input()\nfor c in s: print(c, end=''); print(c, end='', file=sys.stderr)\n" +
			"print(json.dumps(s), s.encode()); display(s)\n" + ending
		result, err := shared.Run(t.Context(), mayfly.Request{Code: code, Stdin: secret})
		if err != nil {
			t.Fatal(err)
		}
		text, err := json.Marshal([]any{result.Stdout, result.Stderr, result.Value, result.Error, string(result.Displays[0].Data)})
		if err != nil || strings.Contains(string(text), "hunter") || strings.Contains(string(text), "3141") {
			t.Errorf("%s: %s, %v", ending, text, err)
		}
	}
}

func TestErrorsKeepWhatMendsTheCode(t *testing.T) {
	code := "import json, sys\nprint('/etc/passwd A_KEY=1'); print('/etc/passwd A_KEY=1', file=sys.stderr)\njson.load(open('/mnt/data/a.json'))"
	result := run(t, shared, mayfly.Request{Code: code, Files: []mayfly.File{{Name: "a.json", Data: []byte("{")}}}, mayfly.StatusFailed)
	if result.Stdout != "/etc/passwd A_KEY=1\n" || result.Stderr != "<path> A_KEY=<redacted>\n" {
		t.Errorf("stdout %q, stderr %q", result.Stdout, result.Stderr)
	}
	contains(t, result.Error.Traceback, `File "<code>", line 3`, "json.load(open('a.json'))", `File "json/decoder.py"`, "JSONDecodeError")
}

func TestTheHostsErrorsAreSanitized(t *testing.T) {
	_, err := shared.Run(t.Context(), mayfly.Request{Files: []mayfly.File{{Name: "/home/" + secret}}})
	if !errors.Is(err, mayfly.ErrInvalidRequest) || strings.Contains(err.Error(), "home") || strings.Contains(err.Error(), "hunter") {
		t.Error(err)
	}
}

func TestBadRequests(t *testing.T) {
	dir := t.TempDir()
	pipe, huge := filepath.Join(dir, "pipe"), filepath.Join(dir, "huge")
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), os.WriteFile(huge, nil, 0o600), os.Truncate(huge, 1<<30+1)); err != nil {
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
		if _, err := shared.Run(t.Context(), request); !errors.Is(err, mayfly.ErrInvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCancellingIsAnErrorAndADeadlineIsAResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := shared.Run(ctx, mayfly.Request{Code: "print()\nwhile True: pass", Stream: func(mayfly.Event) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if result, err := shared.Run(ctx, mayfly.Request{Code: "while True: pass"}); err != nil || result.Status != mayfly.StatusTimeout {
		t.Errorf("%+v, %v", result, err)
	}
}
