package api

import (
	"container/list"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	// maxRetiredBytes is for the replies of all the runs that have ended and are still kept.
	maxRetiredBytes = 64 << 20
	// retiredOverhead is what such a run counts for besides its reply.
	retiredOverhead = 4 << 10
)

// toolRuns are the runs on this server that have waited for their clients.
type toolRuns struct {
	mutex        sync.Mutex
	byID         map[string]*listed
	retired      list.List // the IDs of those that have ended, oldest first
	retiredBytes int
}

type listed struct {
	run           *toolRun
	stopListening func() // nil outside a cluster

	// These are set once it has ended.
	place  *list.Element
	bytes  int
	expiry *time.Timer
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
		// A run that was deleted, or whose key has expired, would otherwise be said to have lost its client.
		if cause, ok := errors.AsType[*web.Problem](context.Cause(ctx)); ok && err != nil {
			err = cause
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

// retire keeps a run that has ended for a while, for a client that comes late or that has lost its last reply.
func (all *toolRuns) retire(id string, replyBytes int, keep time.Duration) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	entry := all.byID[id]
	if entry == nil {
		return
	}
	entry.bytes = replyBytes + retiredOverhead
	entry.place = all.retired.PushBack(id)
	entry.expiry = time.AfterFunc(keep, func() { all.forget(id) })
	all.retiredBytes += entry.bytes
	if entry.bytes > maxRetiredBytes {
		all.remove(id)
	}
	for all.retiredBytes > maxRetiredBytes {
		all.remove(all.retired.Front().Value.(string))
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
	if entry == nil {
		return
	}
	delete(all.byID, id)
	if entry.stopListening != nil {
		entry.stopListening()
	}
	if entry.place != nil {
		all.retired.Remove(entry.place)
		all.retiredBytes -= entry.bytes
		entry.expiry.Stop()
	}
}
