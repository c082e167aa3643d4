package api

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// A run that has ended is kept for a client that comes late, or that has lost its last reply. The oldest go first.
const (
	retiredBytes    = 64 << 20
	retiredOverhead = 4 << 10 // what one counts for besides its reply
	retiredTime     = 10 * time.Minute
)

// toolRuns are the runs on this server that have waited for their clients.
type toolRuns struct {
	mutex        sync.Mutex
	byID         map[string]*listed
	retired      []retirement // oldest first
	retiredBytes int
}

type listed struct {
	run           *toolRun
	stopListening func() // nil outside a cluster
}

type retirement struct {
	id    string
	bytes int
	timer *time.Timer
}

func newToolRuns() *toolRuns { return &toolRuns{byID: map[string]*listed{}} }

// begin returns a run, and the work that runs it, which must be called. See [toolRun.dispatch] for announce.
func (all *toolRuns) begin(x *web.Exchange, request mayfly.Request, announce func(waiting)) (*toolRun, work, error) {
	ctx, done, err := x.Outlive(request.User)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	r := &toolRun{
		all:     all,
		site:    x.Site,
		keyID:   x.Key.ID,
		cancel:  cancel,
		expired: map[string]bool{},
		changed: make(chan struct{}),
	}
	request.Dispatch = func(ctx context.Context, id string, calls []mayfly.ToolCall) ([]mayfly.ToolResult, error) {
		return r.dispatch(ctx, id, calls, announce)
	}

	execute := func() (result *mayfly.Result, err error) {
		final := reply{Status: http.StatusOK}
		err = web.Recovering(func() (err error) {
			result, err = x.RunWithin(ctx, request)
			if err == nil {
				final.body, err = web.Encode(result)
			}
			return err
		})
		if err != nil && errors.Is(context.Cause(ctx), errDeleted) {
			err = errDeleted
		}
		if err != nil {
			final = refusal(x.Problem(err))
			err = final.Problem
		}
		done() // before the client hears, since it may start another run at once
		r.end(final)
		return result, err
	}
	return r, execute, nil
}

// add lets the run be found, through any server of a cluster.
func (all *toolRuns) add(id string, r *toolRun) error {
	entry := &listed{run: r}
	if peers := r.site.Sandbox.Peers(); peers != nil {
		var err error
		entry.stopListening, err = peers.Listen(id, func(ctx context.Context, message []byte) []byte {
			return all.answerPeer(ctx, r, message)
		})
		if err != nil {
			return err
		}
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.byID[id] = entry
	return nil
}

// find returns nil if the run is not on this server.
func (all *toolRuns) find(id string) *toolRun {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if entry := all.byID[id]; entry != nil {
		return entry.run
	}
	return nil
}

// retire starts the time for which a run that has ended is kept.
func (all *toolRuns) retire(id string, replyBytes int) {
	bytes := replyBytes + retiredOverhead
	if bytes > retiredBytes {
		all.forget(id)
		return
	}
	timer := time.AfterFunc(retiredTime, func() { all.forget(id) })

	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.retired = append(all.retired, retirement{id: id, bytes: bytes, timer: timer})
	all.retiredBytes += bytes
	for all.retiredBytes > retiredBytes {
		oldest := all.retired[0]
		all.retired = all.retired[1:]
		all.retiredBytes -= oldest.bytes
		oldest.timer.Stop()
		all.remove(oldest.id)
	}
}

func (all *toolRuns) forget(id string) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.remove(id)
}

// remove needs the mutex.
func (all *toolRuns) remove(id string) {
	entry := all.byID[id]
	delete(all.byID, id)
	if entry != nil && entry.stopListening != nil {
		entry.stopListening()
	}
}
