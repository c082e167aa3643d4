package e2b

import (
	"cmp"
	"fmt"
	"sync"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// keepAlive is how long a stream may be silent. The SDKs give up on a reply that has not begun within a minute.
const keepAlive = 5 * time.Second

// A line is one JSON object of a stream.
type line map[string]any

// A stream is the reply of /execute. It sends no header until it has something to say, so that a refusal keeps its
// status. It is safe for concurrent use, and must be closed.
type stream struct {
	x     *web.Exchange
	count int // of the context's executions

	mutex   sync.Mutex
	silence *time.Timer
	closed  bool
}

func newStream(x *web.Exchange, count int) *stream {
	s := &stream{x: x, count: count}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.silence = time.AfterFunc(keepAlive, func() { s.send(line{"type": "keepalive"}) })
	return s
}

func (s *stream) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = true
	s.silence.Stop()
}

// closeUnlessBegun reports whether it has closed the stream, so that the request can still be refused.
func (s *stream) closeUnlessBegun() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = !s.x.Replied()
	return s.closed
}

func (s *stream) sendText(kind, text string) {
	s.send(line{"type": kind, "text": text, "timestamp": time.Now().UnixNano()})
}

// sendResult sends nothing for a result that has no forms.
func (s *stream) sendResult(result line, isMain bool) {
	if len(result) == 0 {
		return
	}
	result["type"] = "result"
	result["is_main_result"] = isMain
	s.send(result)
}

// sendError always gives a traceback, since many programs show the model nothing else.
func (s *stream) sendError(name, value, traceback string) {
	s.send(line{"type": "error", "name": name, "value": value, "traceback": cmp.Or(traceback, name+": "+value)})
}

func (s *stream) send(message line) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed {
		return
	}
	if !s.x.Replied() {
		s.x.Header().Set("Content-Type", "application/x-ndjson")
		s.x.Header().Set("Cache-Control", "no-store")
		s.x.Header().Set("X-Accel-Buffering", "no") // nginx would otherwise hold the lines back
		s.write(line{"type": "number_of_executions", "execution_count": s.count})
	}
	s.write(message)
	s.x.Flush()
	s.silence.Reset(keepAlive)
}

func (s *stream) write(message line) {
	text, err := web.Encode(message)
	if err != nil {
		problem := s.x.Problem(err)
		s.write(line{"type": "error", "name": problem.Type, "value": problem.Message, "traceback": problem.Message})
		return
	}
	_, _ = s.x.Write(append(toASCII(text), '\n')) // a write that fails ends the request's context, and so the run
}

// toASCII escapes the other characters of a JSON text. The JavaScript SDK decodes each chunk by itself, and so spoils a
// character that spans two. The Python SDK ends a line at U+0085.
func toASCII(text []byte) []byte {
	escaped := make([]byte, 0, len(text)+1)
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}
