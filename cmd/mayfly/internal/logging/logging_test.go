package logging

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestNoTextCanForgeALine(t *testing.T) {
	const hostile = "a\ntime=now level=ERROR msg=\"forged\"\r\x1b[2J\u2028"
	for _, format := range []string{"text", "json"} {
		var log strings.Builder
		New(mayfly.LogConfig{Format: format}, &log).Info("run", "user", hostile)
		line := strings.TrimSuffix(log.String(), "\n")
		if strings.ContainsAny(line, "\n\r\x1b\u2028") || strings.Contains(line, `msg="forged"`) {
			t.Errorf("as %s the line is %q", format, line)
		}
	}
}

func TestFlushingWritesEveryLineInOrder(t *testing.T) {
	var log testenv.Log
	logger, flush := NewInBackground(mayfly.LogConfig{Level: "warn"}, &log)
	logger.Warn("first")
	logger.Info("unwanted")
	logger.Error("last")
	flush()
	lines := strings.Split(log.String(), "\n")
	if len(lines) != 3 || !strings.HasSuffix(lines[0], "msg=first") || !strings.HasSuffix(lines[1], "msg=last") {
		t.Errorf("the log is %q", lines)
	}
}

// If logging waited for the reader, every goroutine here would be blocked, and synctest would fail the test.
func TestAStalledReaderCostsLinesAndNoTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		logger, flush := NewInBackground(mayfly.LogConfig{Format: "json", Level: "error"}, writer)
		const sent = 3 * maxBacklog / 10_000
		for range sent {
			logger.Error(strings.Repeat("x", 10_000))
		}
		go func() {
			flush()
			_ = writer.Close()
		}()

		var kept, dropped int
		for lines := bufio.NewScanner(reader); lines.Scan(); {
			var line struct{ Lines int }
			if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
				t.Fatal(err)
			}
			dropped += line.Lines
			if line.Lines == 0 {
				kept++
			}
		}
		if dropped == 0 || kept+dropped != sent {
			t.Errorf("of %d lines, %d were kept and %d counted as dropped", sent, kept, dropped)
		}
	})
}
