//go:build soak

package soak

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// A task is one run, with whatever goes before it, and the check of its result.
type task struct {
	name    string
	kind    kind
	weight  int // runs in 10,000
	hostile bool
	do      func(context.Context, *load) error
}

type kind string

const (
	inWasm      kind = "wasm runs"
	inContainer kind = "container runs"
	ofNotebook  kind = "notebook steps"
	ofUpload    kind = "uploads"
	ofBan       kind = "bans"
)

// errWrong is the cause of an error that no fault excuses.
var errWrong = errors.New("a wrong result")

func wrong(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errWrong, fmt.Sprintf(format, args...))
}

const tokenMark, tokenDigits = "tok_", 16

func newToken() string { return fmt.Sprintf("%s%0*x", tokenMark, tokenDigits, rand.Uint64()) }
func someUser() string { return fmt.Sprint("user-", rand.IntN(64)) }

// A load is the clients of a site. It keeps its complaints, so that a test can expect some.
type load struct {
	*site
	*ledger
	tasks []task

	mutex      sync.Mutex
	done       map[kind]int
	hostile    int
	hungUp     int
	faults     []*fault
	complaints []error
}

func newLoad(s *site) *load {
	l := &load{site: s, ledger: newLedger(), done: map[kind]int{}}
	l.tasks = slices.DeleteFunc(append(programs(s.t), keeping(s)...), func(t task) bool { return t.kind == inContainer && !s.hasDocker() })
	return l
}

func (l *load) named(name string) task {
	return l.tasks[slices.IndexFunc(l.tasks, func(t task) bool { return t.name == name })]
}

// run puts a result in the ledger. One with a token must have no other in it.
func (l *load) run(ctx context.Context, request mayfly.Request, token string) (mayfly.Result, error) {
	result, reply, err := l.site.run(ctx, request, rand.IntN(10) == 0)
	if err != nil {
		return result, err
	}
	l.acknowledge(&l.records, result.ID, request.User+" "+string(result.Status))
	for _, file := range result.Files {
		reply = append(append(reply, file.Data...), ' ')
	}
	for _, display := range result.Displays {
		reply = append(append(reply, display.Data...), ' ')
	}
	for rest, found := reply, token != ""; found; {
		if _, rest, found = bytes.Cut(rest, []byte(tokenMark)); !found || len(rest) < tokenDigits {
			break
		}
		// What was cut at a limit may end in a part of a token.
		if other := rest[:tokenDigits]; !strings.HasSuffix(token, string(other)) && len(bytes.Trim(other, "0123456789abcdef")) == 0 {
			return result, wrong("it has another run's data: %s%s", tokenMark, other)
		}
	}
	if result.Status == mayfly.StatusUnavailable {
		err = fmt.Errorf("unavailable: %s", result.Error.Message)
	}
	return result, err
}

// endless is a run that only a hang-up ends in time for those behind it.
var endless = task{name: "an endless run", do: func(ctx context.Context, l *load) error {
	_, err := l.run(ctx, mayfly.Request{Code: "while True: pass", User: someUser()}, newToken())
	return errors.Join(err, ctx.Err())
}}

// perform does a task. Now and then it first starts one that it hangs up on.
func (l *load) perform(t task) {
	switch chance := rand.IntN(1000); {
	case t.kind == inContainer && chance < 200:
		l.hangUp(t, 2*time.Second)
	case t.kind != inWasm && chance < 100, chance < 30:
		l.hangUp(t, 30*time.Millisecond)
	case chance < 32:
		l.hangUp(endless, 30*time.Millisecond)
	}
	began := time.Now()
	if err := t.do(context.Background(), l); err != nil {
		l.complain(t, began, err)
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.done[t.kind]++; t.hostile {
		l.hostile++
	}
}

// hangUp does so after between a hundredth of the longest wait and all of it.
func (l *load) hangUp(t task, longest time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(float64(longest)*math.Pow(100, -rand.Float64())))
	defer cancel()
	began := time.Now()
	if err := t.do(ctx, l); errors.Is(err, errNoReply) && ctx.Err() != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.hungUp++
	} else if err != nil {
		l.complain(t, began, err)
	}
}

// A fault excuses some errors of the tasks that were under way while it lasted.
type fault struct {
	excuses func(kind, error) bool
	ended   time.Time // zero while it lasts
	excused int
}

func (l *load) complain(t task, began time.Time, err error) {
	defer time.Sleep(10 * time.Millisecond) // as a client would
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, f := range l.faults {
		if (f.ended.IsZero() || began.Before(f.ended)) && !errors.Is(err, errWrong) && f.excuses(t.kind, err) {
			f.excused++
			return
		}
	}
	l.complaints = append(l.complaints, fmt.Errorf("%s: %w", t.name, err))
}

// during lets tasks fail in the ways that are excused, for as long as cause takes. It
// gives cause the number that have.
func (l *load) during(excuses func(kind, error) bool, cause func(excused func() int)) {
	f := &fault{excuses: excuses}
	locked := func(do func()) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		do()
	}
	locked(func() { l.faults = append(l.faults, f) })
	defer locked(func() { f.ended = time.Now() })
	cause(func() (n int) { locked(func() { n = f.excused }); return n })
}

// err has the first few complaints.
func (l *load) err() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return errors.Join(l.complaints[:min(len(l.complaints), 10)]...)
}

func (l *load) tally() map[kind]int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return maps.Clone(l.done)
}

// deck has each task as often as its weight says, shuffled.
func deck(tasks []task) (cards []task) {
	for _, t := range tasks {
		cards = append(cards, slices.Repeat([]task{t}, t.weight)...)
	}
	rand.Shuffle(len(cards), func(i, j int) { cards[i], cards[j] = cards[j], cards[i] })
	return cards
}

// deal has eight clients go round the cards, until so many are done or there is a complaint.
func (l *load) deal(cards []task, count int) {
	var next atomic.Int64
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for n := int(next.Add(1)); n <= count && l.err() == nil; n = int(next.Add(1)) {
				l.perform(cards[n%len(cards)])
			}
		})
	}
	clients.Wait()
}

// keepUp gives each kind of task its own clients, so that a fault finds all under way.
func (l *load) keepUp() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var clients sync.WaitGroup
	for _, k := range []kind{inWasm, inWasm, inContainer, ofNotebook, ofUpload, ofBan} {
		cards := deck(slices.DeleteFunc(slices.Clone(l.tasks), func(t task) bool { return t.kind != k }))
		clients.Go(func() {
			for n := 0; len(cards) > 0 && ctx.Err() == nil; n++ {
				l.perform(cards[n%len(cards)])
				time.Sleep(map[kind]time.Duration{inWasm: time.Millisecond, ofNotebook: 5 * time.Millisecond, ofUpload: 20 * time.Millisecond, ofBan: 250 * time.Millisecond}[k])
			}
		})
	}
	stop = func() { cancel(); clients.Wait() }
	l.t.Cleanup(stop)
	return stop
}

// thrives waits until every kind of task has succeeded again, and more than once.
func (l *load) thrives() {
	l.t.Helper()
	before := l.tally()
	l.until(func() error {
		if err := l.err(); err != nil {
			l.t.Fatal(err)
		}
		now := l.tally()
		for _, t := range l.tasks {
			if now[t.kind] < before[t.kind]+2 {
				return fmt.Errorf("%s have stopped", t.kind)
			}
		}
		return nil
	})
}
