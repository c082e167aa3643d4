package enginetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// script returns one of the programs in cases/scripts.
func script(t *testing.T, name string) string {
	code, err := files.ReadFile("cases/scripts/" + name + ".py")
	if err != nil {
		t.Fatal(err)
	}
	return string(code)
}

func (s suite) nothingSurvives(t *testing.T) {
	for range 4 {
		s.expect(t, engines.Job{Code: script(t, "plant")}, "[]")
	}
}

func (s suite) freshRandomness(t *testing.T) {
	seen := map[string]bool{}
	for range 3 {
		r := s.run(t, engines.Job{Code: script(t, "draw")})
		if r.Status != engines.Success {
			t.Fatal(r)
		}
		for drawn := range strings.Lines(r.stdout) {
			if seen[drawn] {
				t.Errorf("two runs drew %s", drawn)
			}
			seen[drawn] = true
		}
	}
}

func (s suite) noNetwork(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s.expect(t, engines.Job{Code: script(t, "connect"), Stdin: strings.NewReader(port)}, "'no way out'")
	_ = listener.(*net.TCPListener).SetDeadline(time.Now().Add(50 * time.Millisecond))
	if _, err := listener.Accept(); err == nil {
		t.Error("the listener got a connection")
	}
}

func (s suite) noHost(t *testing.T) {
	name := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(name, []byte(rand.Text()), 0o644); err != nil {
		t.Fatal(err)
	}
	s.expect(t, engines.Job{Code: script(t, "pry"), Stdin: strings.NewReader(name)}, "[]")
	r := s.run(t, engines.Job{Code: "import os; print(dict(os.environ))"})
	path := os.Getenv("PATH")
	if !strings.Contains(r.stdout, "HOME") || strings.Contains(r.stdout, "'"+path+"'") {
		t.Errorf("the guest's environment is %s", r.stdout)
	}
}

func (s suite) inputsStay(t *testing.T) {
	name := filepath.Join(t.TempDir(), "input")
	big := strings.Repeat("0123456789abcdef", 1<<20) // twice what the code may write
	if err := os.WriteFile(name, []byte(big), 0o666); err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	job := engines.Job{
		Code:   script(t, "overwrite"),
		Inputs: []engines.Input{{Name: "big.txt", Size: int64(len(big)), Content: file}},
	}
	s.expect(t, job, "(16777216, 'no room to append', 'new')")
	if after, err := os.ReadFile(name); err != nil || string(after) != big {
		t.Errorf("the host's file changed: %d bytes, %v", len(after), err)
	}
}

// onWrite calls a function at each write.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

// endless returns a job whose own time limit is too far off to end it.
func endless(code string) engines.Job {
	job := engines.Job{Code: code, Limits: Limits()}
	job.Limits.Time = time.Hour
	return job
}

func (s suite) cancelling(t *testing.T) {
	for _, code := range []string{"while True: pass", "import time; time.sleep(9999)"} {
		ctx, cancel := context.WithCancel(t.Context())
		job := endless("print()\n" + code)
		job.Stdout = onWrite(func() { go cancel() }) // The code goes on meanwhile.
		if _, err := s.engine.Run(ctx, job); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: the error is %v", code, err)
		}
		cancel()
	}
}

func (s suite) contextDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	o, err := s.engine.Run(ctx, endless("while True: pass"))
	if err != nil || o.Status != engines.Timeout {
		t.Errorf("got %s, %v", o.Status, err)
	}
}

func (s suite) blockedStdin(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	job := engines.Job{Code: "input()", Stdin: silent, Limits: Limits()}
	job.Limits.Time = 500 * time.Millisecond
	if r := s.run(t, job); r.Status != engines.Timeout {
		t.Error(r)
	}
	s.expect(t, engines.Job{Code: "'never read'", Stdin: silent}, "'never read'")
}

func (s suite) asking(t *testing.T) {
	ask := func(_ context.Context, name string, request []byte) ([]byte, error) {
		if name != "twice" {
			return nil, errors.New("unheard of")
		}
		return append(request, request...), nil
	}
	s.expect(t, engines.Job{Code: script(t, "ask"), Ask: ask}, "(True, 'the host refused: unheard of')")
	r := s.run(t, engines.Job{Code: script(t, "ask")})
	if r.Status != engines.Failed || r.Exception.Type != "HostError" {
		t.Errorf("with no one to ask: %v", r)
	}
}

func (s suite) concurrent(t *testing.T) {
	var runs sync.WaitGroup
	for i := range 6 {
		runs.Go(func() {
			own := fmt.Sprint("run ", i)
			job := engines.Job{Code: script(t, "echo"), Inputs: []engines.Input{input("own.txt", own)}}
			s.expect(t, job, fmt.Sprintf("('%s', ['note'])", own))
		})
	}
	runs.Wait()
}
