package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// waiting is the reply of a run that needs answers.
type waiting struct {
	ID     string            `json:"id" doc:"The run, for /v1/runs/{id}/resume"`
	Status string            `json:"status" enum:"waiting"`
	Calls  []mayfly.ToolCall `json:"calls" doc:"Answer them all in one resume"`
}

// A reply is what a client is told of a run: a problem, or else a status with its JSON.
type reply struct {
	Status  int
	Problem *web.Problem `json:",omitempty"`
	body    []byte
}

func refusal(problem *web.Problem) reply { return reply{Status: problem.Status, Problem: problem} }

func (r reply) send(x *web.Exchange) error {
	switch {
	case r.Problem != nil:
		problem := *r.Problem
		problem.Status = r.Status
		return &problem
	case r.body == nil:
		x.WriteHeader(r.Status)
		return nil
	}
	return x.ReplyEncoded(r.Status, r.body)
}

var errDeleted = web.Refusal(http.StatusNotFound, "the run was ended by a DELETE")

// A toolRun is a run whose tools are its client's. It lasts over several requests.
type toolRun struct {
	all    *toolRuns
	site   *web.Site
	keyID  string
	cancel context.CancelCauseFunc

	mutex    sync.Mutex
	id       string          // empty until it first waits
	pending  *round          // nil unless it waits
	answered *round          // the last that the client has answered
	expired  map[string]bool // the IDs of the calls that it stopped waiting for
	final    *reply          // nil until it has ended
	changed  chan struct{}   // is closed and replaced when pending or final is set
}

// A round is calls that are pending together.
type round struct {
	ids     []string // sorted
	reply   reply
	results chan []mayfly.ToolResult
	digest  [sha256.Size]byte // of the results that it was given
}

// dispatch is the request's Dispatch. If announce is set, it is told once the run can be resumed.
func (r *toolRun) dispatch(
	ctx context.Context, id string, calls []mayfly.ToolCall, announce func(waiting),
) ([]mayfly.ToolResult, error) {
	news := waiting{ID: id, Status: "waiting", Calls: calls}
	body, err := web.Encode(news)
	if err != nil {
		return nil, err
	}
	current := &round{reply: reply{Status: http.StatusOK, body: body}, results: make(chan []mayfly.ToolResult, 1)}
	for _, call := range calls {
		current.ids = append(current.ids, call.ID)
	}
	slices.Sort(current.ids)

	if err := r.beginRound(ctx, id, current); err != nil {
		return nil, err
	}
	if announce != nil {
		announce(news)
	}
	select {
	case results := <-current.results:
		return results, nil
	case <-ctx.Done():
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.pending == current {
			r.expirePending()
		}
		return nil, ctx.Err()
	}
}

func (r *toolRun) beginRound(ctx context.Context, id string, current *round) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	// The sandbox does not wait for a dispatch whose time is up, so the run may have gone on without this one.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if r.id == "" {
		if err := r.all.add(id, r); err != nil {
			return err
		}
		r.id = id
	}
	r.expirePending()
	r.pending = current
	r.notify()
	return nil
}

// expirePending needs the mutex.
func (r *toolRun) expirePending() {
	if r.pending == nil {
		return
	}
	for _, id := range r.pending.ids {
		r.expired[id] = true
	}
	r.pending = nil
}

// notify needs the mutex.
func (r *toolRun) notify() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// end sets the last reply.
func (r *toolRun) end(final reply) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	// A client that got such a status would take it that nothing had happened.
	if r.id != "" && web.Retryable(final.Status) {
		final = refusal(web.Refusal(http.StatusInternalServerError, "%s", final.Problem.Message))
	}
	r.expirePending()
	r.final = &final
	r.notify()
	if r.id != "" {
		r.all.retire(r.id, len(final.body), r.site.Config.Tools.Waiting)
	}
}

// next returns the reply for where the run stops next: at calls, or at its end.
func (r *toolRun) next(ctx context.Context, onlyAtEnd bool) (reply, error) {
	for {
		r.mutex.Lock()
		pending, final, changed := r.pending, r.final, r.changed
		r.mutex.Unlock()
		switch {
		case final != nil:
			return *final, nil
		case pending != nil && !onlyAtEnd:
			return pending.reply, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return reply{}, ctx.Err()
		}
	}
}

// accept gives the results to the code. It takes the latest results again without effect, since a client cannot know
// whether a request arrived whose reply was lost. It also takes results that are too late, for which the code has had
// an error, so that their client learns what came of that.
func (r *toolRun) accept(results []mayfly.ToolResult) error {
	ids, digest := summarize(results)
	r.mutex.Lock()
	defer r.mutex.Unlock()

	isLate := len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return !r.expired[id] })
	switch {
	case r.pending != nil && slices.Equal(ids, r.pending.ids):
		r.pending.results <- results
		r.answered = &round{ids: ids, digest: digest}
		r.pending = nil
		return nil
	case r.answered != nil && slices.Equal(ids, r.answered.ids):
		if digest != r.answered.digest {
			return errors.New("these calls have been answered already, with other results")
		}
		return nil
	case isLate:
		return nil
	case r.pending != nil:
		awaited := strings.Join(r.pending.ids, ", ")
		return errors.New("the run is still waiting, for exactly one result for each of " + awaited)
	}
	return errors.New("the run is not waiting for these calls")
}

// summarize sorts the results by ID.
func summarize(results []mayfly.ToolResult) (ids []string, digest [sha256.Size]byte) {
	slices.SortFunc(results, func(a, b mayfly.ToolResult) int { return strings.Compare(a.ID, b.ID) })
	hash := sha256.New()
	for _, result := range results {
		ids = append(ids, result.ID)
		for _, part := range [][]byte{result.Result, []byte(result.Error)} {
			sum := sha256.Sum256(part)
			hash.Write(sum[:])
		}
	}
	return ids, [sha256.Size]byte(hash.Sum(nil))
}
