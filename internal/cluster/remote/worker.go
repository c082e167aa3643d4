package remote

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
)

const checkEvery = 2 * time.Second

var errStopping = errors.New("the worker is shutting down")

// A Worker offers an engine to a cluster. Its exported fields must not change once it serves.
type Worker struct {
	Conn   *natsconn.Conn
	Engine engines.Engine
	Slots  int
	Dir    string // for inputs, while their run lasts
	// Check says whether what the engine stands on is there. While it is not, the
	// cluster does not see the worker.
	Check        func(context.Context) error
	DrainTimeout time.Duration

	info []byte
	runs context.Context // ends when a drain is out of time
	jobs sync.WaitGroup

	mutex             sync.Mutex
	busy              int
	serving           bool
	ailment           error
	offers, inquiries *nats.Subscription // nil while it takes none
}

// Serve takes runs until the context ends, and then finishes those that it has. What is
// left after the DrainTimeout is handed back, to be tried elsewhere.
func (w *Worker) Serve(ctx context.Context) (err error) {
	if w.info, err = json.Marshal(w.Engine.Info()); err != nil {
		return err
	}
	var endRuns context.CancelCauseFunc
	w.runs, endRuns = context.WithCancelCause(context.WithoutCancel(ctx))
	defer endRuns(nil)
	w.change(func() { w.serving = true })
	for pause(ctx, checkEvery); ctx.Err() == nil; pause(ctx, checkEvery) {
		w.examine()
	}
	w.change(func() { w.serving = false })
	defer time.AfterFunc(w.DrainTimeout, func() { endRuns(errStopping) }).Stop()
	w.jobs.Wait()
	return nil
}

// Ready says why the worker is of no use to the cluster, if it is not.
func (w *Worker) Ready() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case !w.serving:
		return errors.New("the worker is starting, or shutting down")
	case w.Conn.Away():
		return natsconn.ErrAway
	}
	return w.ailment
}

// Busy is the number of runs in progress.
func (w *Worker) Busy() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.busy
}

// examine reports whether the engine is sound.
func (w *Worker) examine() bool {
	err := w.Check(w.runs)
	w.change(func() {
		if err != nil && w.ailment == nil {
			slog.Warn("the worker takes no runs for now", "cause", err)
		} else if err == nil && w.ailment != nil {
			slog.Info("the worker takes runs again")
		}
		w.ailment = err
	})
	return err == nil
}

func (w *Worker) hasRoom() bool { return w.serving && w.ailment == nil && w.busy < w.Slots }

// change alters the state, and makes the subscriptions fit it.
func (w *Worker) change(alter func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	alter()
	s := subjects(w.Conn.Name)
	w.offers = w.subscribed(w.offers, w.hasRoom(), s.offers(), w.consider)
	w.inquiries = w.subscribed(w.inquiries, w.serving && w.ailment == nil, s.inquiries(), w.describe)
}

func (w *Worker) subscribed(current *nats.Subscription, wanted bool, subject string, handle func(id string)) *nats.Subscription {
	switch {
	case wanted && current == nil:
		var err error
		current, err = w.Conn.QueueSubscribe(subject, queueGroup, func(m *nats.Msg) {
			if validID(m.Data) {
				handle(string(m.Data))
			}
		})
		if err != nil {
			slog.Error("the worker cannot subscribe", "subject", subject, "cause", err)
		}
	case !wanted && current != nil:
		_ = current.Drain() // so that what is on its way gets an answer
		return nil
	}
	return current
}

func (w *Worker) describe(id string) {
	_ = w.Conn.Publish(subjects(w.Conn.Name).toServer(id), w.info) // the server asks again
}

func (w *Worker) consider(id string) {
	s, taken := subjects(w.Conn.Name), false
	w.change(func() {
		if taken = w.hasRoom(); taken {
			w.busy++
			w.jobs.Add(1)
		}
	})
	if !taken {
		_ = w.Conn.Publish(s.toServer(id), packet{flags: flagClosed}.encode()) // or the offer times out
		return
	}
	go func() {
		defer w.jobs.Done()
		w.serveOffer(id, sync.OnceFunc(func() { w.change(func() { w.busy-- }) }))
	}()
}
