//go:build soak

package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// sandboxLost is the type of the error of a run whose child has died.
const sandboxLost = "SandboxLost"

// A loss is the error of a task that was cut short, in a way that only harm to its key's child explains.
type loss struct {
	key      int
	timedOut bool
	message  string
}

func newLoss(user string, result mayfly.Result) *loss {
	return &loss{key: keyOf(user), timedOut: result.Status == mayfly.StatusTimeout, message: result.Error.Message}
}

func (l *loss) Error() string {
	return fmt.Sprintf("a run of %s was cut short: %s", keyUser(l.key), l.message)
}

func isLoss(err error) bool {
	_, found := errors.AsType[*loss](err)
	return found
}

// A strike is the harm done to one child. It explains the loss of one key's runs, and of no more than can be under way.
type strike struct {
	signal syscall.Signal
	key    int // It is that of the first loss.
	losses []kind
}

func (s *strike) excuses(k kind, err error) bool {
	lost, found := errors.AsType[*loss](err)
	if !found || lost.timedOut && s.signal != syscall.SIGSTOP {
		return false
	}
	if len(s.losses) == 0 {
		s.key = lost.key
	}
	// Each client has one run under way, and the saboteur may have one too.
	if lost.key != s.key || len(s.losses) > clientCount {
		return false
	}
	s.losses = append(s.losses, k)
	return true
}

// A saboteur harms the server's children, one at a time.
type saboteur struct {
	*load
	kills int
	stops int
	// stopsEnded counts the stopped children that the server killed. The rest missed no deadline, and were let go on.
	stopsEnded int
	losses     map[kind]int
}

func newSaboteur(l *load) *saboteur {
	return &saboteur{load: l, losses: map[kind]int{}}
}

// during strikes at random moments until the work is done.
func (s *saboteur) during(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	defer func() { <-done }()

	longestPause := time.Duration(size(500, 4000)) * time.Millisecond
	for {
		select {
		case <-done:
			return
		case <-time.After(rand.N(longestPause)):
			s.strikeOnce()
		}
	}
}

// insist goes on, with more runs, until both kinds of strike have been seen to work. A short test may need that.
func (s *saboteur) insist() {
	s.t.Helper()
	s.until(func() error {
		if s.stopsEnded > 0 && len(s.losses) > 0 {
			return nil
		}
		s.during(func() { s.performMany(weightedMix(onlyKind(s.tasks, wasmRuns), 1000)) })
		s.must(s.err())
		return fmt.Errorf("the strikes have had no effect: %s", s)
	})
}

func (s *saboteur) strikeOnce() {
	victim, found := s.chooseVictim()
	if !found {
		return
	}
	defer victim.release()

	// A stop holds everyone up for seconds, so it is rare once it has been seen to work.
	current := &strike{signal: syscall.SIGKILL}
	if s.kills > 2 && s.stopsEnded == 0 || rand.IntN(50) == 0 {
		current.signal = syscall.SIGSTOP
	}
	harm := s.beginFault(current.excuses)
	if current.signal == syscall.SIGSTOP {
		s.stopChild(victim)
	} else {
		s.killChild(victim)
	}
	// The server may give a run to a dead child until it has heard of the death.
	time.Sleep(200 * time.Millisecond)
	s.endFault(harm)

	// No task may meet two strikes, so that each loss is put down to the right one.
	s.awaitTasksUnderWay()
	for _, k := range current.losses {
		s.losses[k]++
	}
}

// chooseVictim takes a busy child half of the time. It spares the oldest of each runtime, which so lives until the
// server replaces it, and has the time to show a leak.
func (s *saboteur) chooseVictim() (child, bool) {
	all := s.children()
	candidates := slices.Clone(all)
	if rand.IntN(2) == 0 {
		candidates = s.busyChildren()
	}
	candidates = slices.DeleteFunc(candidates, func(c testenv.Child) bool {
		isOlder := func(other testenv.Child) bool { return other.Runtime == c.Runtime && other.Started < c.Started }
		return c.Runtime == "" || !slices.ContainsFunc(all, isOlder)
	})
	if len(candidates) == 0 {
		return child{}, false
	}
	return hold(candidates[rand.IntN(len(candidates))])
}

// busyChildren returns those that are using the processor.
func (d *deployment) busyChildren() []testenv.Child {
	children := d.children()
	time.Sleep(50 * time.Millisecond)
	return slices.DeleteFunc(children, func(c testenv.Child) bool {
		now, _ := testenv.ReadStat(c.Pid)
		return now.Used <= c.Used
	})
}

func (s *saboteur) killChild(victim child) {
	s.kills++
	victim.signal(syscall.SIGKILL)
	s.until(func() error {
		if _, found := victim.stat(); found {
			return fmt.Errorf("the server does not wait for a %s child that was killed", victim.Runtime)
		}
		return nil
	})
}

// stopChild does not know whose child it is, so it sends a run for every key. Their deadlines are soon, which saves
// waiting for those of the runs that the child already has.
func (s *saboteur) stopChild(victim child) {
	s.stops++
	victim.signal(syscall.SIGSTOP)
	defer victim.signal(syscall.SIGCONT)
	// The child may be holding every worker, so that the runs below cannot start.
	timer := time.AfterFunc(5*time.Second, func() { victim.signal(syscall.SIGCONT) })
	defer timer.Stop()

	var runs sync.WaitGroup
	for key := range keyCount {
		runs.Go(func() {
			began := time.Now()
			err := s.reach(context.Background(), key, victim.Runtime, mayfly.Request{Timeout: time.Second})
			if err != nil {
				s.noteFailure(task{name: "a run for a stopped child", kind: wasmRuns}, began, err)
			}
		})
	}
	runs.Wait()

	// The runs may be answered a moment before the child is gone.
	time.Sleep(100 * time.Millisecond)
	if !victim.isAlive() {
		s.stopsEnded++
	}
}

func (s *saboteur) String() string {
	total := 0
	for _, count := range s.losses {
		total += count
	}
	return fmt.Sprintf("%d children were killed, and %d stopped, of which the server killed %d; that cost %d runs: %s",
		s.kills, s.stops, s.stopsEnded, total, listCounts(s.losses))
}
