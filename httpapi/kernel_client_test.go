package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

// spin is a cell that prints, and then never ends.
const spin = "x = 'lost'\nprint(end='begun')\nwhile True: pass"

// A kernelSocket is a test's client of a kernel. It writes each message as a line, so that a test can compare
// conversations as text.
type kernelSocket struct {
	t          *testing.T
	connection *websocket.Conn
	sent       int
}

func (s *server) newKernel(headers ...string) (path string) {
	s.t.Helper()
	return "/api/kernels/" + idOf(s.expect(201, `"execution_state":"idle"`, "POST /api/kernels", "", headers...))
}

// dialKernel returns the status of the handshake, and a socket if that is 101.
func (s *server) dialKernel(path string, headers ...string) (*kernelSocket, int) {
	options := &websocket.DialOptions{HTTPHeader: http.Header{}}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		options.HTTPHeader.Set(name, value)
	}
	path, query, _ := strings.Cut(path, "?")
	url := "ws://" + s.address + path + "/channels?" + query
	connection, response, err := websocket.Dial(s.t.Context(), url, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, response.StatusCode
	}
	connection.SetReadLimit(1 << 20) // as Open WebUI and autogen do
	s.t.Cleanup(func() { _ = connection.CloseNow() })
	return &kernelSocket{t: s.t, connection: connection}, response.StatusCode
}

func (s *server) connect(path string, headers ...string) *kernelSocket {
	s.t.Helper()
	socket, status := s.dialKernel(path, headers...)
	if socket == nil {
		s.t.Fatalf("the handshake got %d", status)
	}
	return socket
}

func (k *kernelSocket) send(channel, kind, content string) {
	k.sent++
	const format = `{"header": {"msg_id": "%d", "msg_type": %q}, "channel": %q, "content": %s}`
	k.sendRaw(fmt.Sprintf(format, k.sent, kind, channel, content))
}

func (k *kernelSocket) sendRaw(text string) {
	_ = k.connection.Write(k.t.Context(), websocket.MessageText, []byte(text)) // the next read says what went wrong
}

// execute sends a cell, with fields such as `"silent": true`.
func (k *kernelSocket) execute(code string, fields ...string) {
	k.send("shell", "execute_request", "{"+strings.Join(append(fields, `"code": `+toJSON(code)), ", ")+"}")
}

// next returns a message's type and the gist of its content, or how the socket was closed.
func (k *kernelSocket) next() string {
	k.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, data, err := k.connection.Read(ctx)
	if err != nil {
		return fmt.Sprintf("closed %d: %v", websocket.CloseStatus(err), err)
	}
	var m struct {
		Kind    string         `json:"msg_type"`
		Content map[string]any `json:"content"`
	}
	check(json.Unmarshal(data, &m))
	if m.Kind == "status" {
		return fmt.Sprint(m.Content["execution_state"])
	}
	words := []string{m.Kind}
	for name := range strings.FieldsSeq("status execution_count name text data transient ename matches cursor_start") {
		if value, ok := m.Content[name]; ok && fmt.Sprint(value) != "map[]" {
			words = append(words, strings.TrimPrefix(fmt.Sprint(value), "map"))
		}
	}
	if m.Kind == "error" {
		lines, _ := m.Content["traceback"].([]any)
		words[1] = fmt.Sprint(lines[len(lines)-1])
	}
	return strings.Join(words, " ")
}

// expect reads a message for each line, which it must start with.
func (k *kernelSocket) expect(lines ...string) {
	k.t.Helper()
	for _, want := range lines {
		if got := k.next(); !strings.HasPrefix(got, want) {
			k.t.Fatalf("got %.300q, want %q", got, want)
		}
	}
}

// until reads up to a message that starts with the text, and returns it.
func (k *kernelSocket) until(want string) string {
	k.t.Helper()
	for {
		got := k.next()
		if strings.HasPrefix(got, want) {
			return got
		}
		if strings.HasPrefix(got, "closed") {
			k.t.Fatalf("got %q, want %q", got, want)
		}
	}
}

// value runs a cell, which must end in an expression with that text.
func (k *kernelSocket) value(code, want string) {
	k.t.Helper()
	k.execute(code)
	k.expect("busy", "execute_input")
	if got := k.next(); !strings.HasSuffix(got, "[text/plain:"+want+"]") {
		k.t.Fatalf("%s: got %q, want %s", code, got, want)
	}
	k.expect("execute_reply ok", "idle")
}

// fails runs a cell, whose traceback must end with a line that starts with the text.
func (k *kernelSocket) fails(code, want string) {
	k.t.Helper()
	k.execute(code)
	if got := k.until("error"); !strings.HasPrefix(got, "error "+want) {
		k.t.Fatalf("%.100s: got %q, want %s", code, got, want)
	}
	k.expect("execute_reply error", "idle")
}

// startSpinning returns once a cell that never ends is running.
func (k *kernelSocket) startSpinning() {
	k.t.Helper()
	k.execute(spin)
	k.expect("busy", "execute_input", "stream stdout begun")
}

// text reads a cell's stdout up to the next message of another kind, which it returns too. How the text is cut into
// messages depends on timing.
func (k *kernelSocket) text() (text, after string) {
	for {
		after = k.next()
		piece, ok := strings.CutPrefix(after, "stream stdout ")
		if !ok {
			return text, after
		}
		text += piece
	}
}
