package web

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

const (
	// messageOverhead is what a message counts for besides its bytes, so that the buffers bound tiny ones too.
	messageOverhead = 1 << 10

	// closePatience is how long a client has to agree that a socket is closed. Some read only when they want a reply.
	closePatience = time.Second

	// maxCloseReason is the most bytes that the protocol allows in the reason for closing.
	maxCloseReason = 123
)

// A Socket is a websocket. One goroutine receives from it, and any may send.
type Socket struct {
	exchange   *Exchange
	connection *websocket.Conn
	raw        net.Conn

	reading pace
	held    atomic.Int64 // what received messages take of the site's buffers

	sending sync.Mutex
	writing pace
}

// A Message is what a socket has received. It counts against the site's buffers until Release is called.
type Message struct {
	Data    []byte
	Binary  bool
	Release func()
}

// hijacker is the writer that the websocket library gets. It keeps the connection that the library takes.
type hijacker struct {
	*Exchange
	raw net.Conn
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	raw, buffered, err := h.control.Hijack()
	h.raw = raw
	return raw, buffered, err
}

// Upgrade turns the request into a websocket, which lasts until the handler returns or the key expires. The handler
// checks Origin first.
//
// The request then no longer counts against its key's limit of requests at once: call [Exchange.Admit] for each piece
// of work. Its context outlives the client, and ends only with the server.
func (x *Exchange) Upgrade(subprotocols ...string) (*Socket, error) {
	if !strings.EqualFold(x.Request.Header.Get("Upgrade"), "websocket") || x.bodyPending {
		return nil, Refusal(http.StatusBadRequest, "%s is a websocket, over HTTP/1.1", x.route.Path)
	}
	leave, err := x.Site.sockets.enter(x.Key.User)
	if err != nil {
		return nil, err
	}
	x.closeSocket = leave

	writer := &hijacker{Exchange: x}
	options := &websocket.AcceptOptions{Subprotocols: subprotocols, InsecureSkipVerify: true}
	connection, err := websocket.Accept(writer, x.Request, options)
	if err != nil {
		return nil, err
	}
	connection.SetReadLimit(-1) // Receive has the limit
	x.leaveAllowance()
	x.logReply()

	ctx, cancel := context.WithCancel(x.ctx)
	x.ctx = ctx
	stopWatching := context.AfterFunc(x.Site.closed, func() {
		cancel()
		_ = writer.raw.Close()
	})

	s := &Socket{exchange: x, connection: connection, raw: writer.raw}
	s.reading = pace{timeout: x.Site.Config.Serve.ClientTimeout, setDeadline: s.raw.SetReadDeadline}
	s.writing = pace{timeout: x.Site.Config.Serve.ClientTimeout}
	stopExpiry := x.atExpiry(func() { _ = s.refuse(websocket.StatusPolicyViolation, errExpiredKey) })
	x.closeSocket = func() {
		stopWatching()
		stopExpiry()
		cancel()
		_ = connection.CloseNow()
		leave()
	}
	return s, nil
}

// Subprotocol returns the one that was agreed, if any.
func (s *Socket) Subprotocol() string { return s.connection.Subprotocol() }

// Receive waits for the next message, and answers pings meanwhile. After an error the socket is closed.
func (s *Socket) Receive() (Message, error) {
	kind, reader, err := s.connection.Reader(context.Background())
	if err != nil {
		_ = s.connection.CloseNow()
		return Message{}, err
	}

	message := Message{Binary: kind == websocket.MessageBinary}
	var counted int64
	message.Release = func() {
		s.held.Add(-counted)
		s.exchange.Site.buffers.release(s.exchange.Key.User, counted)
	}
	message.Data, counted, err = s.readAll(reader)
	s.reading.pause()
	if err != nil {
		message.Release()
		return Message{}, err
	}
	return message, nil
}

// readAll reads one message, and returns how much it has taken of the buffers even if it fails.
func (s *Socket) readAll(reader io.Reader) (data []byte, counted int64, err error) {
	site := s.exchange.Site
	for overhead := int64(messageOverhead); ; overhead = 0 {
		var chunk []byte
		_, err := s.reading.transfer(func() (n int, err error) {
			chunk, err = io.ReadAll(io.LimitReader(reader, chunkBytes))
			return len(chunk), err
		})
		if err != nil {
			_ = s.connection.CloseNow()
			return nil, counted, err
		}

		size := int64(len(chunk)) + overhead
		small := s.held.Load()+size < chunkBytes
		if !site.buffers.take(s.exchange.Key.User, size, small) {
			return nil, counted, s.refuse(websocket.StatusTryAgainLater, errBuffersFull)
		}
		s.held.Add(size)
		counted += size
		data = append(data, chunk...)

		limit := site.Config.Serve.RequestBytes
		if int64(len(data)) > limit {
			const format = "the message is over the limit of %s (serve.request_bytes)"
			problem := Refusal(http.StatusRequestEntityTooLarge, format, settings.Size(limit))
			return nil, counted, s.refuse(websocket.StatusMessageTooBig, problem)
		}
		if len(chunk) < chunkBytes {
			return data, counted, nil
		}
	}
}

func (s *Socket) refuse(code websocket.StatusCode, problem *Problem) error {
	s.exchange.Log.Refuse(s.exchange.ctx, problem)
	s.Close(code, problem.Message)
	return problem
}

// Send needs no error, because a client that is gone or too slow has its socket closed, which ends Receive.
func (s *Socket) Send(data []byte, binary bool) {
	x := s.exchange
	if len(data) > chunkBytes {
		x.Site.buffers.force(x.Key.User, int64(len(data)))
		defer x.Site.buffers.release(x.Key.User, int64(len(data)))
	}
	kind := websocket.MessageText
	if binary {
		kind = websocket.MessageBinary
	}

	s.sending.Lock()
	defer s.sending.Unlock()
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), s.writing.left()+timeToMove(int64(len(data))))
	defer cancel()
	if err := s.connection.Write(ctx, kind, data); err != nil {
		_ = s.raw.Close()
	}
	s.writing.bytes += int64(len(data))
	s.writing.waited += time.Since(began)
}

// Ping keeps proxies from taking a quiet socket for a dead one. It needs no answer, which an idle client may not give.
func (s *Socket) Ping() {
	ctx, cancel := context.WithTimeout(context.Background(), s.exchange.Site.Config.Serve.ClientTimeout)
	defer cancel()
	_ = s.connection.Ping(ctx)
}

// Close tells the client why the socket ends, and closes it. It may be called more than once.
func (s *Socket) Close(code websocket.StatusCode, reason string) {
	timer := time.AfterFunc(closePatience, func() { _ = s.raw.Close() })
	defer timer.Stop()
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxCloseReason)], "")
	_ = s.connection.Close(code, reason)
}
