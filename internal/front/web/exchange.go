package web

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// IDHeader is the header of every reply that has its request's ID. A client cannot choose that, or it could put any
// text in the log.
const IDHeader = "X-Request-Id"

// An Exchange is a request and its reply. As an [io.Reader] it is the request's body, and as an
// [http.ResponseWriter] the reply. Neither waits long for a slow client.
type Exchange struct {
	Site    *Site
	Request *http.Request // read its body through the exchange
	Key     mayfly.Key    // it has no ID if the request came with no key
	Log     *Log

	arrived time.Time
	route   Route
	ctx     context.Context
	writer  http.ResponseWriter
	control *http.ResponseController
	anyUser bool // the server has no keys, so the request says who it is for

	status      int // 0 until the header is sent
	reading     pace
	writing     pace
	bodyPending bool  // some of the body has yet to be read
	bodyBytes   int64 // what the body takes of the site's buffers

	leaveAllowance func() // ends the request's count against its key; it may be called twice
	closeSocket    func() // nil unless the request has become a websocket
}

func (s *Site) newExchange(w http.ResponseWriter, request *http.Request) *Exchange {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	id := fmt.Sprintf("req-%016x", rand.Uint64())
	w.Header().Set(IDHeader, id)
	log := &Log{
		logger:  s.RunLogger,
		faults:  s.Logger,
		meters:  s.meters,
		source:  []any{slog.String("request", id)},
		client:  request.RemoteAddr,
		holding: true,
	}

	control := http.NewResponseController(w)
	timeout := s.Config.Serve.ClientTimeout
	return &Exchange{
		Site:        s,
		Request:     request,
		Log:         log,
		arrived:     time.Now(),
		ctx:         propagation.TraceContext{}.Extract(request.Context(), propagation.HeaderCarrier(request.Header)),
		writer:      w,
		control:     control,
		reading:     pace{timeout: timeout, setDeadline: control.SetReadDeadline},
		writing:     pace{timeout: timeout, setDeadline: control.SetWriteDeadline},
		bodyPending: request.ContentLength != 0,
	}
}

// Context returns the request's context, within the client's trace if it sent one.
func (x *Exchange) Context() context.Context { return x.ctx }

// Claim returns a user's claim on the workers.
func (x *Exchange) Claim(user string) mayfly.Claim {
	return mayfly.Claim{Account: x.Account(user), User: user, Memory: x.Key.Memory}
}

// prepare holds a request to its key's limits, and returns its claim on the workers.
func (x *Exchange) prepare(request *mayfly.Request) mayfly.Claim {
	request.MaxTimeout = x.Key.Timeout
	request.MaxMemory = x.Key.Memory
	claim := x.Claim(request.User)
	claim.Memory = settings.Lowered(math.MaxInt64, claim.Memory, request.Memory)
	return claim
}

// CheckKey returns a problem if the request's key would no longer let it in. It is for a websocket, which lasts.
func (x *Exchange) CheckKey() error {
	again := &Exchange{Site: x.Site, Request: x.Request, ctx: x.ctx}
	if err := x.Site.identify(again, x.route); err != nil {
		return err
	}
	if again.Key.ID != x.Key.ID {
		return errUnknownKey
	}
	return nil
}

// Admit holds one piece of a websocket's work to all that a request is held to. The caller calls release after it.
// Stops is as in [Route].
func (x *Exchange) Admit(stops bool) (release func(), err error) {
	if err := x.CheckKey(); err != nil {
		return nil, err
	}
	return x.Site.admit(x.Key, stops)
}

// Run runs a request when its turn comes.
func (x *Exchange) Run(request mayfly.Request) (*mayfly.Result, error) {
	return x.run(x.ctx, time.Time{}, request)
}

// RunBefore is [Exchange.Run] for a client that soon gives up. The run waits for no worker past the deadline.
func (x *Exchange) RunBefore(deadline time.Time, request mayfly.Request) (*mayfly.Result, error) {
	return x.run(x.ctx, deadline, request)
}

// RunWithin is [Exchange.Run] for a run that ends with another context than the request's.
func (x *Exchange) RunWithin(ctx context.Context, request mayfly.Request) (*mayfly.Result, error) {
	return x.run(ctx, time.Time{}, request)
}

func (x *Exchange) run(ctx context.Context, deadline time.Time, request mayfly.Request) (*mayfly.Result, error) {
	claim := x.prepare(&request)
	claim.Deadline = deadline
	queued := time.Now()
	return mayfly.WithSlot(ctx, x.Site.Queue, claim, func(slot mayfly.Slot) (*mayfly.Result, error) {
		request.Slot = slot
		request.Tenant = x.Key.ID
		return x.Log.Run(ctx, x.Site.Sandbox, request, queued)
	})
}

// Explain explains a request when its turn comes.
func (x *Exchange) Explain(request mayfly.Request) (*mayfly.Explanation, error) {
	claim := x.prepare(&request)
	return mayfly.WithSlot(x.ctx, x.Site.Queue, claim, func(slot mayfly.Slot) (*mayfly.Explanation, error) {
		request.Slot = slot
		request.Tenant = x.Key.ID
		return x.Site.Sandbox.Explain(x.ctx, request)
	})
}

// logReply writes the request's line, unless it has one. What is polled all day long is left to the lowest level.
func (x *Exchange) logReply() {
	isProbe := x.route.Open || x.route.Path == "/metrics"
	x.Log.replied(x.ctx, cmp.Or(x.status, http.StatusOK), x.arrived, isProbe)
}

// Describe describes a file when its turn comes.
func (x *Exchange) Describe(request mayfly.DescribeRequest) (*mayfly.Description, error) {
	request.MaxTimeout = x.Key.Timeout
	request.MaxMemory = x.Key.Memory
	claim := x.Claim(request.User)
	return mayfly.WithSlot(x.ctx, x.Site.Queue, claim, func(slot mayfly.Slot) (*mayfly.Description, error) {
		request.Slot = slot
		request.Tenant = x.Key.ID
		return x.Site.Sandbox.Describe(x.ctx, request)
	})
}

// finish is the last thing done for every request.
func (x *Exchange) finish() {
	x.logReply()
	if x.closeSocket != nil {
		x.closeSocket()
		return
	}
	if x.bodyPending {
		x.linger()
	}
	// The HTTP server has yet to flush the reply, and must not wait for ever either.
	_ = x.control.SetWriteDeadline(time.Now().Add(x.Site.Config.Serve.ClientTimeout))
}
