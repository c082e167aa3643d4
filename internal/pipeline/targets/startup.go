package targets

import (
	"context"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A StartFunc starts an engine. Its context ends when the sandbox closes.
type StartFunc func(context.Context) (engines.Engine, error)

// A startup is one attempt, in the background, to start an engine. Its other fields are set before done is closed.
type startup struct {
	done   chan struct{}
	ended  time.Time
	engine engines.Engine
	info   engines.Info
	err    error
}

func beginStartup(open context.Context, start StartFunc) *startup {
	s := &startup{done: make(chan struct{})}
	go func() {
		defer close(s.done)
		s.engine, s.err = startUnlessClosed(open, start)
		if s.err == nil {
			s.info = s.engine.Info()
		}
		s.ended = time.Now()
	}()
	return s
}

func startUnlessClosed(open context.Context, start StartFunc) (engines.Engine, error) {
	if open.Err() != nil {
		return nil, engines.ErrClosed
	}
	engine, err := start(open)
	if err != nil && open.Err() != nil {
		return nil, engines.ErrClosed
	}
	return engine, err
}

func (s *startup) isDone() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// wait returns the attempt's error, or the context's.
func (s *startup) wait(ctx context.Context, beforeWaiting func()) error {
	if s.isDone() {
		return s.err
	}
	beforeWaiting()
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// closeEngine waits for the attempt to end, and closes the engine if there is one.
func (s *startup) closeEngine() error {
	<-s.done
	if s.err == nil {
		return s.engine.Close()
	}
	return nil
}
