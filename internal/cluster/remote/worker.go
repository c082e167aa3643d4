package remote

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
)

const checkInterval = 2 * time.Second

var errStopping = errors.New("the worker is shutting down")

// A Worker runs a cluster's jobs on an engine. Its exported fields must not change once it serves.
type Worker struct {
	Conn   *natsconn.Conn // whose logger the worker uses
	Engine engines.Engine
	Slots  int
	Dir    string // for inputs, while their run lasts

	// Check returns an error if the engine cannot work. While it does, the cluster does not see the worker.
	Check        func(context.Context) error
	DrainTimeout time.Duration

	info []byte          // the engine's, as JSON
	runs context.Context // ends when a drain is out of time
	jobs sync.WaitGroup

	mutex     sync.Mutex
	busy      int
	serving   bool
	checkErr  error              // from the last Check
	offers    *nats.Subscription // nil while the worker takes none
	inquiries *nats.Subscription // nil while the worker answers none
}

// Serve takes runs until the context ends, and then finishes those that it has. Any that are left after the
// DrainTimeout are handed back, to be tried elsewhere.
func (w *Worker) Serve(ctx context.Context) error {
	info, err := json.Marshal(w.Engine.Info())
	if err != nil {
		return err
	}
	w.info = info
	runs, endRuns := context.WithCancelCause(context.WithoutCancel(ctx))
	defer endRuns(nil)
	w.runs = runs

	w.update(func() { w.serving = true })
	for {
		sleep(ctx, checkInterval)
		if ctx.Err() != nil {
			break
		}
		w.checkHealth()
	}
	w.update(func() { w.serving = false })

	drain := time.AfterFunc(w.DrainTimeout, func() { endRuns(errStopping) })
	defer drain.Stop()
	w.jobs.Wait()
	return nil
}

// Ready returns nil if the cluster can use the worker, and otherwise says why not.
func (w *Worker) Ready() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case !w.serving:
		return errors.New("the worker is starting, or shutting down")
	case w.Conn.Away():
		return natsconn.ErrAway
	}
	return w.checkErr
}

// Busy returns the number of runs in progress.
func (w *Worker) Busy() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.busy
}

func (w *Worker) subjects() subjects { return subjects(w.Conn.Name) }

// checkHealth calls Check, and reports whether it passed.
func (w *Worker) checkHealth() bool {
	err := w.Check(w.runs)
	w.update(func() {
		switch {
		case err != nil && w.checkErr == nil:
			w.Conn.Logger.Warn("the worker takes no runs for now", "cause", err)
		case err == nil && w.checkErr != nil:
			w.Conn.Logger.Info("the worker takes runs again")
		}
		w.checkErr = err
	})
	return err == nil
}

// These two need the mutex.
func (w *Worker) usable() bool      { return w.serving && w.checkErr == nil }
func (w *Worker) hasFreeSlot() bool { return w.usable() && w.busy < w.Slots }

// update changes the worker's state under the mutex, and makes the subscriptions fit the new state.
func (w *Worker) update(change func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change()
	w.offers = w.setSubscription(w.offers, w.hasFreeSlot(), w.subjects().offers(), w.handleOffer)
	w.inquiries = w.setSubscription(w.inquiries, w.usable(), w.subjects().inquiries(), w.handleInquiry)
}

// setSubscription starts or ends a subscription as wanted, and returns the one that there is now.
func (w *Worker) setSubscription(
	current *nats.Subscription, wanted bool, subject string, handle func(id string),
) *nats.Subscription {
	if !wanted {
		if current != nil {
			_ = current.Drain() // so that what is on its way gets an answer
		}
		return nil
	}
	if current != nil {
		return current
	}

	subscription, err := w.Conn.QueueSubscribe(subject, queueGroup, func(m *nats.Msg) {
		if validID(m.Data) {
			handle(string(m.Data))
		}
	})
	if err != nil {
		w.Conn.Logger.Error("the worker cannot subscribe", "subject", subject, "cause", err)
		return nil
	}
	return subscription
}

func (w *Worker) handleInquiry(id string) {
	_ = w.Conn.Publish(w.subjects().toServer(id), w.info) // if it fails, the server asks again
}

func (w *Worker) handleOffer(id string) {
	if !w.takeSlot() {
		refusal := packet{flags: flagClosed}
		_ = w.Conn.Publish(w.subjects().toServer(id), refusal.encode()) // if it fails, the offer times out
		return
	}
	go func() {
		defer w.jobs.Done()
		w.serveOffer(id, sync.OnceFunc(w.freeSlot))
	}()
}

// takeSlot also counts the job, under the same lock, so that a drain cannot miss it.
func (w *Worker) takeSlot() (taken bool) {
	w.update(func() {
		taken = w.hasFreeSlot()
		if taken {
			w.busy++
			w.jobs.Add(1)
		}
	})
	return taken
}

func (w *Worker) freeSlot() {
	w.update(func() { w.busy-- })
}
