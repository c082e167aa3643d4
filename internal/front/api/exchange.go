package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
)

const (
	slowestRate = 64 << 10 // bytes a second
	piece       = 64 << 10 // bytes read or written under one deadline

	lingerSilence = time.Second // after which a client that has its reply is taken to have stopped sending
)

// An exchange is a request and its reply. As a reader it is the one, and as a writer
// the other, and neither waits long for a slow client.
type exchange struct {
	http.ResponseWriter
	server  *server
	request *http.Request
	ctx     context.Context
	control *http.ResponseController

	key     keys.Key // with no ID if the request has none
	anyUser bool     // the server has no keys, so the request says who it is for

	status           int // 0 until the header is sent
	reading, writing pace
	unread           bool  // some of the body is still to come
	held             int64 // bytes of the buffers
}

// A pace is how a client has kept up so far.
type pace struct {
	bytes  int64
	waited time.Duration
}

func (p *pace) within(patience time.Duration, setDeadline func(time.Time) error, transfer func() (int, error)) (int, error) {
	began, earned := time.Now(), time.Duration(float64(p.bytes)/slowestRate*float64(time.Second))
	_ = setDeadline(began.Add(patience - max(0, p.waited-earned))) // if the connection has gone, the transfer says so
	n, err := transfer()
	p.bytes, p.waited = p.bytes+int64(n), p.waited+time.Since(began)
	return n, err
}

func (s *server) handler(r route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		x := &exchange{ResponseWriter: w, server: s, request: request, control: http.NewResponseController(w), unread: request.ContentLength != 0}
		x.ctx = propagation.TraceContext{}.Extract(request.Context(), propagation.HeaderCarrier(request.Header))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		s.answer(x, r)
		if x.unread {
			x.linger()
		}
		_ = x.control.SetWriteDeadline(time.Now().Add(s.Config.Serve.ClientTimeout)) // the server has yet to flush the reply
	})
}

func (s *server) answer(x *exchange, r route) {
	defer func() { s.buffers.release(x.key.User, x.held) }()
	if err := s.dispatch(x, r); err != nil && x.status == 0 {
		x.refuse(r, x.problem(err))
	}
	s.meters.answered(x.ctx, r.path, x.status)
}

func (s *server) dispatch(x *exchange, r route) error {
	if err := s.identify(x, r); err != nil {
		return err
	} else if r.open {
		return r.handle(x)
	} else if s.draining.Load() {
		return errDraining
	}
	done, err := s.allowances.take(x.key)
	if err != nil {
		return err
	}
	defer done()
	return r.handle(x)
}

func (x *exchange) Read(p []byte) (int, error) {
	if !x.unread {
		return 0, io.EOF
	}
	n, err := x.reading.within(x.server.Config.Serve.ClientTimeout, x.control.SetReadDeadline, func() (int, error) { return x.request.Body.Read(p) })
	switch {
	case errors.Is(err, io.EOF):
		x.unread = false
		_ = x.control.SetReadDeadline(time.Time{}) // or it would pass for a client that has gone
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = refusal(http.StatusRequestTimeout, "the body came too slowly (serve.client_timeout)")
	case err != nil:
		err = refusal(http.StatusBadRequest, "the body is broken: %v", err)
	}
	return n, err
}

// body takes room in the buffers only as bytes arrive: a length costs nothing to claim.
func (x *exchange) body() ([]byte, error) {
	limit := x.server.Config.Serve.RequestBytes
	var pieces [][]byte
	for size := int64(0); max(size, x.request.ContentLength) <= limit; {
		if !x.unread {
			return bytes.Join(pieces, nil), nil
		}
		next, err := io.ReadAll(io.LimitReader(x, piece))
		if err != nil {
			return nil, err
		}
		pieces, size = append(pieces, next), size+int64(len(next))
		if !x.server.buffers.take(x.key.User, int64(len(next)), size < piece) {
			return nil, refusal(http.StatusServiceUnavailable, "the server is busy: it holds too many large requests and replies (serve.buffer_bytes)")
		}
		x.held += int64(len(next))
	}
	return nil, refusal(http.StatusRequestEntityTooLarge,
		"the request is over the limit of %s (serve.request_bytes): send large files to /v1/files", settings.Size(limit))
}

// linger sends the reply, and then drops the rest of the body for a while. Closing a
// connection on which bytes still arrive resets it, and the client would lose the reply.
func (x *exchange) linger() {
	x.Flush()
	end := time.Now().Add(x.server.Config.Serve.ClientTimeout)
	dropped := make([]byte, piece)
	for err := error(nil); err == nil; _, err = x.request.Body.Read(dropped) {
		_ = x.control.SetReadDeadline(time.Now().Add(min(lingerSilence, time.Until(end))))
	}
}

func (x *exchange) WriteHeader(status int) {
	if x.status != 0 {
		return
	} else if x.unread {
		x.Header().Set("Connection", "close") // or the server would read the body before it replied
	}
	x.status = status
	x.ResponseWriter.WriteHeader(status)
}

func (x *exchange) Write(p []byte) (written int, err error) {
	if x.WriteHeader(http.StatusOK); len(p) > piece {
		x.server.buffers.force(x.key.User, int64(len(p)))
		defer x.server.buffers.release(x.key.User, int64(len(p)))
	}
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = x.writing.within(x.server.Config.Serve.ClientTimeout, x.control.SetWriteDeadline, func() (int, error) {
			return x.ResponseWriter.Write(p[written:min(len(p), written+piece)])
		})
	}
	return written, err
}

// Flush needs no error: a write that fails ends the request's context.
func (x *exchange) Flush() {
	x.WriteHeader(http.StatusOK)
	_, _ = x.writing.within(x.server.Config.Serve.ClientTimeout, x.control.SetWriteDeadline, func() (int, error) { return 0, x.control.Flush() })
}

func (x *exchange) reply(status int, value any) error {
	line, err := jsonLine(value)
	if err != nil {
		return err
	}
	x.Header().Set("Content-Type", "application/json")
	x.Header().Set("Content-Length", strconv.Itoa(len(line)-1))
	x.WriteHeader(status)
	_, err = x.Write(line[:len(line)-1])
	return err
}

func jsonLine(value any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}
