package httpapi

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func testHostileBodies(t *testing.T, s *server) {
	for _, line := range []string{"POST /v1/run", "POST /run_code", "POST /v1/sandbox/run", "POST /mcp"} {
		s.expect(400, "values", line, `{"code": "\"", "files": [`+strings.Repeat("{},", 20000)+`{}]}`)
	}
	s.expect(200, "success", "POST /v1/run", `{"code": "#\"`+strings.Repeat(",", 20000)+`"}`)
	s.expect(400, "batch", "POST /mcp", ` [{}]`)

	strict := s.with(t, func(c *mayfly.Config) {
		c.Serve.RequestBytes = 2048
		c.Serve.ClientTimeout = 300 * time.Millisecond
	})
	for length, want := range map[int]string{1 << 30: "serve.request_bytes", 100: "serve.client_timeout"} {
		reply, _ := io.ReadAll(strict.send("POST /v1/run", length, "{"))
		if !strings.Contains(string(reply), want) {
			t.Errorf("want %s, got %s", want, reply)
		}
	}
	ofUnknownLength := io.MultiReader(strings.NewReader(strings.Repeat(" ", 4096) + small))
	response := strict.open("POST /v1/run", ofUnknownLength)
	check(response.Body.Close())
	if response.StatusCode != 413 {
		t.Error(response.Status)
	}
	// A slow run is no slow client.
	strict.expect(200, "success", "POST /v1/run", `{"code": "import time; time.sleep(0.5)"}`)

	s = s.with(t, func(c *mayfly.Config) {
		c.Serve.RequestBytes = 300 << 10
		c.Serve.BufferBytes = 300 << 10
	})
	padding := strings.Repeat(" ", 200<<10)
	s.expect(200, "success", "POST /v1/run", padding+small)
	s.hold(padding + asleep)
	s.expect(503, "serve.buffer_bytes", "POST /v1/run", padding+small)
}

// Many clients send all of a body before they read. This one is more than a socket's buffers hold.
func testEarlyRefusals(t *testing.T, s *server) {
	s = s.with(t, func(c *mayfly.Config) {
		c.Serve.RequestBytes = 32 << 20
		c.Serve.BufferBytes = 1 << 20
		c.Serve.ClientTimeout = time.Minute
		c.Limits.InputBytes = 1 << 20
	})
	body := make([]byte, 33<<20)
	cases := []struct {
		line, want string
		length     int
	}{
		{line: "POST /v1/run", length: 33 << 20, want: "serve.request_bytes"},
		{line: "POST /v1/run", length: 32 << 20, want: "serve.buffer_bytes"},
		{line: "POST /v1/sandbox/run", length: 33 << 20, want: "serve.request_bytes"},
		{line: "POST /v1/files?name=a.csv", length: 32 << 20, want: "limits.input_bytes"},
		{line: "POST /nowhere", length: 32 << 20, want: "no route"},
	}
	for _, c := range cases {
		connection := s.send(c.line, c.length, "")
		if _, err := connection.Write(body[:c.length]); err != nil {
			t.Errorf("%s: %v", c.line, err)
			continue
		}
		if reply, err := io.ReadAll(connection); err != nil || !strings.Contains(string(reply), c.want) {
			t.Errorf("%s: want %s, got %s, %v", c.line, c.want, reply, err)
		}
	}
}

// A client that is refused hears it while it sends, and cannot go on for ever.
func testEndlessBodies(t *testing.T, s *server) {
	for _, timeout := range []time.Duration{time.Hour, 300 * time.Millisecond} {
		s := s.with(t, func(c *mayfly.Config) { c.Serve.ClientTimeout = timeout })
		connection := s.send("POST /v1/run", 1<<50, "")
		ended := make(chan error, 1)
		go func() {
			ended <- writeForEver(connection)
		}()

		if timeout == time.Hour {
			if status, err := bufio.NewReader(connection).ReadString('\n'); !strings.Contains(status, "413") {
				t.Errorf("no refusal: %q, %v", status, err)
			}
			check(connection.Close())
		}
		if errors.Is(<-ended, os.ErrDeadlineExceeded) {
			t.Error("the server did not stop reading")
		}
	}
}

func writeForEver(connection net.Conn) error {
	for {
		if _, err := connection.Write(make([]byte, 1<<10)); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}
