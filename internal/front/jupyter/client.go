package jupyter

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// checkInterval is how often a quiet websocket is pinged, and its key and its kernel are looked for again.
const checkInterval = 30 * time.Second

// An ending is why the server closes a websocket. After the code 1000, JupyterLab does not connect again.
type ending struct {
	code   websocket.StatusCode
	reason string
}

var (
	kernelGone   = ending{code: websocket.StatusNormalClosure, reason: "the kernel was deleted, or has expired"}
	shuttingDown = ending{code: websocket.StatusServiceRestart, reason: "the server is shutting down"}
)

// A client is one websocket on a kernel.
type client struct {
	server   *server
	exchange *web.Exchange
	kernelID string
	session  string // its own name for itself, which it keeps when it connects again

	opened chan struct{} // closed once the handshake is over
	socket *web.Socket   // nil if that failed

	answering sync.WaitGroup // its tasks

	mutex     sync.Mutex
	pending   int     // how many tasks those are
	ending    *ending // set if the websocket is to be closed once they are answered
	nextCheck *time.Timer
	closed    bool
}

// channels serves a websocket. It returns when that is closed and its requests have been answered, since a kernel
// runs what it was sent even if the sender leaves.
func (s *server) channels(x *web.Exchange, kernel *mayfly.Kernel) error {
	c := &client{
		server:   s,
		exchange: x,
		kernelID: kernel.ID,
		session:  x.Request.URL.Query().Get("session_id"),
		opened:   make(chan struct{}),
	}
	// Joining first means that a client misses nothing that happens after its handshake.
	if err := s.hub.join(c); err != nil {
		return err
	}
	defer c.answering.Wait()
	defer s.hub.leave(c)

	if err := c.open(); err != nil {
		return err
	}
	for _, ctx := range []context.Context{x.Site.Draining(), x.Context()} {
		stop := context.AfterFunc(ctx, func() { c.endWhenAnswered(shuttingDown) })
		defer stop()
	}
	c.checkLater()
	defer c.stopChecking()
	c.receiveAll()
	return nil
}

func (c *client) open() (err error) {
	defer close(c.opened)
	c.socket, err = c.exchange.Upgrade(binaryProtocol)
	return err
}

// isOpen waits for the handshake, and reports whether it succeeded.
func (c *client) isOpen() bool {
	<-c.opened
	return c.socket != nil
}

var errMalformed = web.Refusal(http.StatusBadRequest, "a message is not in Jupyter's form")

func (c *client) receiveAll() {
	for {
		received, err := c.socket.Receive()
		if err != nil {
			return
		}
		r, err := decodeRequest(received.Data, received.Binary, c.socket.Subprotocol())
		if err != nil {
			received.Release()
			c.exchange.Log.Refuse(c.exchange.Context(), errMalformed)
			c.socket.Close(websocket.StatusInvalidFramePayloadData, err.Error())
			return
		}

		t := &task{client: c, request: r, finished: c.begin(received.Release)}
		switch {
		case r.channel == stdin: // no kernel here asks for input
			t.finished()
		case r.channel == control:
			t.answer()
		case !c.server.hub.enqueue(t):
			t.refuse(web.Refusal(http.StatusTooManyRequests, "the kernel has %d requests waiting", maxWaiting))
		}
	}
}

// begin counts a task, and returns what to call when it has been answered.
func (c *client) begin(release func()) (finished func()) {
	c.answering.Add(1)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.pending++
	return func() {
		release()
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.pending--
		c.endIfAnswered()
		c.answering.Done()
	}
}

func (c *client) endWhenAnswered(why ending) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.ending == nil {
		c.ending = &why
		c.endIfAnswered()
	}
}

// endIfAnswered needs the mutex.
func (c *client) endIfAnswered() {
	if c.ending != nil && c.pending == 0 {
		go c.end(*c.ending)
	}
}

func (c *client) end(why ending) {
	if !c.isOpen() {
		return
	}
	if why == kernelGone {
		c.send(newMessage(c.kernelID, nil, iopub, "status", object{"execution_state": "dead"}))
	}
	c.socket.Close(why.code, why.reason)
}

// checkLater has the websocket checked after a while, unless it has been closed.
func (c *client) checkLater() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.closed {
		c.nextCheck = time.AfterFunc(checkInterval, c.check)
	}
}

// stopChecking lets the client be freed at once, which matters when there is a new websocket for every cell.
func (c *client) stopChecking() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.closed = true
	c.nextCheck.Stop()
}

// check is all that tells a quiet websocket that its key was revoked, or that another server deleted its kernel.
func (c *client) check() {
	x := c.exchange
	c.checkKey()
	if _, err := x.Site.Sandbox.FindKernel(x.Context(), c.kernelID); errors.Is(err, mayfly.ErrNoKernel) {
		c.endWhenAnswered(kernelGone)
	}
	c.checkLater()
	c.socket.Ping()
}

// checkKey closes the websocket if its key has been revoked.
func (c *client) checkKey() {
	if !c.isOpen() {
		return
	}
	if problem := revocation(c.exchange.CheckKey()); problem != nil {
		c.exchange.Log.Refuse(c.exchange.Context(), problem)
		c.socket.Close(websocket.StatusPolicyViolation, problem.Message)
	}
}

// revocation returns the problem if the error says that a key no longer holds, and otherwise nil.
func revocation(err error) *web.Problem {
	problem, ok := errors.AsType[*web.Problem](err)
	if !ok || problem.Status != http.StatusUnauthorized {
		return nil
	}
	return problem
}

func (c *client) send(m message) {
	if !c.isOpen() {
		return
	}
	isBinary := c.socket.Subprotocol() == binaryProtocol
	data, err := m.encode(isBinary)
	if err != nil {
		c.socket.Close(websocket.StatusInternalError, c.exchange.Problem(err).Message)
		return
	}
	c.socket.Send(data, isBinary)
}
