//go:build soak

package soak

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// errWrong is the cause of an error that no fault excuses.
var errWrong = errors.New("a wrong result")

func wrong(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errWrong, fmt.Sprintf(format, args...))
}

// says reports whether there is an error with the text in it.
func says(err error, text string) bool {
	return err != nil && strings.Contains(err.Error(), text)
}

// An excuse reports whether a fault may make a kind of task fail with an error.
type excuse func(kind, error) bool

func noReply(_ kind, err error) bool {
	return errors.Is(err, errNoReply)
}

func restarting(k kind, err error) bool {
	return noReply(k, err) || says(err, "the server is shutting down")
}

// A fault is something that a test does to the server. It excuses some errors of the tasks that were under way while
// it lasted. The load's mutex guards it.
type fault struct {
	excuse  excuse
	ended   time.Time // It is zero while the fault lasts.
	excused int
}

func (f *fault) explains(t task, began time.Time, err error) bool {
	overlapped := f.ended.IsZero() || began.Before(f.ended)
	return overlapped && !errors.Is(err, errWrong) && f.excuse(t.kind, err)
}

func (l *load) beginFault(excuse excuse) *fault {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	f := &fault{excuse: excuse}
	l.faults = append(l.faults, f)
	return f
}

func (l *load) endFault(f *fault) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	f.ended = time.Now()
}

// excusedBy returns how many tasks the fault has failed so far.
func (l *load) excusedBy(f *fault) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return f.excused
}

// awaitEffect waits until the fault has failed so many tasks in all.
func (l *load) awaitEffect(f *fault, count int) {
	l.t.Helper()
	l.until(func() error {
		l.must(l.err())
		if l.excusedBy(f) < count {
			return errors.New("the fault has had no effect")
		}
		return nil
	})
}

// noteFailure keeps a task's error, unless a fault explains it. It then pauses, as a real client would.
func (l *load) noteFailure(t task, began time.Time, err error) {
	defer time.Sleep(10 * time.Millisecond)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, f := range l.faults {
		if f.explains(t, began, err) {
			f.excused++
			return
		}
	}
	l.failures = append(l.failures, fmt.Errorf("%s: %w", t.name, err))
}

// err has the first few failures that no fault explains.
func (l *load) err() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return errors.Join(l.failures[:min(len(l.failures), 10)]...)
}
