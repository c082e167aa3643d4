//go:build soak

package soak

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// A task is one run, with whatever goes before it, and the check of its result.
type task struct {
	name    string
	kind    kind
	weight  int // It is how many runs in 100,000 are of this task.
	hostile bool
	do      func(context.Context, *load) error
}

type kind string

const (
	wasmRuns       kind = "plain wasm runs"
	pandasRuns     kind = "pandas runs"
	charts         kind = "charts"
	statisticsRuns kind = "statistics runs"
	containerRuns  kind = "container runs"
	notebookSteps  kind = "notebook steps"
	kernelCells    kind = "kernel cells"
	toolRuns       kind = "runs with tools"
	uploads        kind = "uploads"
	bans           kind = "bans"
)

// runtimeFor has the kinds that need more than the base runtime.
var runtimeFor = map[kind]string{pandasRuns: dataRuntime, charts: dataRuntime, statisticsRuns: scienceRuntime}

// clientCount is how many clients share a mix.
const clientCount = 8

func onlyKind(tasks []task, k kind) []task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return t.kind != k })
}

func withoutKind(tasks []task, k kind) []task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t task) bool { return t.kind == k })
}

// weightedMix returns so many tasks, shuffled. Each comes as often as its weight says, to the nearest one by chance.
func weightedMix(tasks []task, count int) []task {
	total := 0
	for _, t := range tasks {
		total += t.weight
	}

	// The tasks' shares lie end to end, and are picked from at even steps.
	var mix []task
	offset := rand.Float64()
	end := 0
	for _, t := range tasks {
		end += t.weight
		for (float64(len(mix))+offset)*float64(total) < float64(end)*float64(count) {
			mix = append(mix, t)
		}
	}
	rand.Shuffle(len(mix), func(i, j int) { mix[i], mix[j] = mix[j], mix[i] })
	return mix
}

// A load is the clients of a deployment. It collects their failures, so that a test can expect some.
type load struct {
	*deployment
	ledger *ledger
	tasks  []task

	mutex    sync.Mutex
	counts   counts
	faults   []*fault
	failures []error
	// underWay waits for the tasks that have begun since it was last replaced.
	underWay *sync.WaitGroup
}

// counts are of the tasks that went as they should.
type counts struct {
	byKind  map[kind]int
	hostile int
	hungUp  int
}

// startLoad starts the deployment's server. No client sends anything yet.
func startLoad(d *deployment) *load {
	d.t.Helper()
	d.start()
	l := &load{deployment: d, ledger: newLedger(), underWay: new(sync.WaitGroup)}
	l.tasks = slices.Concat(programTasks(d.t), storingTasks(d), toolTasks)
	for k, runtime := range runtimeFor {
		if !slices.Contains(d.runtimes, runtime) {
			l.tasks = withoutKind(l.tasks, k)
		}
	}
	if !d.hasDocker() {
		l.tasks = withoutKind(l.tasks, containerRuns)
	}
	l.resetCounts()
	return l
}

func (l *load) resetCounts() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.counts = counts{byKind: map[kind]int{}}
}

func (l *load) currentCounts() counts {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	current := l.counts
	current.byKind = maps.Clone(current.byKind)
	return current
}

func (l *load) task(name string) task {
	return l.tasks[slices.IndexFunc(l.tasks, func(t task) bool { return t.name == name })]
}

// do does the named task once, and leaves its error to the caller.
func (l *load) do(name string) error {
	return l.task(name).do(l.t.Context(), l)
}

// run sends a request, as a stream one time in ten, and puts the result in the ledger. Unless the token is empty, the
// result must have no other token in it.
func (l *load) run(ctx context.Context, request mayfly.Request, token string) (mayfly.Result, error) {
	accept := anyReply
	if rand.IntN(10) == 0 {
		accept = eventStream
	}
	result, reply, err := l.postRun(ctx, request, accept)
	if err != nil {
		return result, err
	}
	cutShort := l.acknowledge(request, result)
	if token != "" {
		if err := checkTokens(token, result, reply); err != nil {
			return result, err
		}
	}
	return result, cutShort
}

// acknowledge puts a result in the ledger. It returns an error if the run ended for a reason other than its own code.
// Code that is meant to run out of time has a limit of its own.
func (l *load) acknowledge(request mayfly.Request, result mayfly.Result) error {
	l.ledger.addRun(auditRecord{ID: result.ID, User: fullName(request.User), Status: string(result.Status)})
	lost := result.Error != nil && result.Error.Type == sandboxLost
	switch {
	case result.Status == mayfly.StatusUnavailable:
		return fmt.Errorf("unavailable: %s", result.Error.Message)
	case lost && result.Status != mayfly.StatusFailed:
		return wrong("a run that was lost has the status %s", result.Status)
	case lost, result.Status == mayfly.StatusTimeout && request.Timeout == 0:
		return newLoss(request.User, result)
	}
	return nil
}

// endlessRun holds a worker for its whole time limit, unless hanging up ends it.
var endlessRun = task{
	name: "an endless run",
	do: func(ctx context.Context, l *load) error {
		_, err := l.run(ctx, mayfly.Request{Code: "while True: pass", User: someUser()}, newToken())
		return errors.Join(err, ctx.Err())
	},
}

// perform does a task, and counts it or its failure.
func (l *load) perform(t task) {
	end := l.beginTask()
	defer end()
	l.sometimesHangUp(t)
	began := time.Now()
	if err := t.do(context.Background(), l); err != nil {
		l.noteFailure(t, began, err)
		return
	}

	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.counts.byKind[t.kind]++
	if t.hostile {
		l.counts.hostile++
	}
}

func (l *load) beginTask() (end func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.underWay.Add(1)
	return l.underWay.Done
}

// awaitTasksUnderWay waits for those that have begun. Others may begin meanwhile.
func (l *load) awaitTasksUnderWay() {
	l.mutex.Lock()
	begun := l.underWay
	l.underWay = new(sync.WaitGroup)
	l.mutex.Unlock()
	begun.Wait()
}

// sometimesHangUp starts a task and abandons it. The rarer kinds are abandoned more often, so that each is tried.
func (l *load) sometimesHangUp(t task) {
	const shortWait = 30 * time.Millisecond
	perMille := rand.IntN(1000)
	switch {
	case t.kind == containerRuns && perMille < 200:
		l.hangUp(t, 2*time.Second)
	case t.kind == charts && perMille < 100:
		l.hangUp(t, 500*time.Millisecond)
	case t.kind != wasmRuns && perMille < 100:
		l.hangUp(t, shortWait)
	case perMille < 30:
		l.hangUp(t, shortWait)
	case perMille < 32:
		l.hangUp(endlessRun, shortWait)
	}
}

// hangUp abandons a task after between a hundredth of the longest wait and all of it.
func (l *load) hangUp(t task, longest time.Duration) {
	wait := time.Duration(float64(longest) * math.Pow(100, -rand.Float64()))
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()

	began := time.Now()
	err := t.do(ctx, l)
	switch {
	case errors.Is(err, errNoReply) && ctx.Err() != nil:
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.counts.hungUp++
	case err != nil:
		l.noteFailure(t, began, err)
	}
}

// performMany has the clients share the tasks, until all are done or one has failed.
func (l *load) performMany(tasks []task) {
	var started atomic.Int64
	var clients sync.WaitGroup
	for range clientCount {
		clients.Go(func() {
			for l.err() == nil {
				n := int(started.Add(1))
				if n > len(tasks) {
					return
				}
				l.perform(tasks[n-1])
			}
		})
	}
	clients.Wait()
}

// steadyClients each keep to one kind of task, so that a fault finds every kind under way.
var steadyClients = []struct {
	kind  kind
	pause time.Duration
}{
	{kind: wasmRuns, pause: time.Millisecond},
	{kind: wasmRuns, pause: time.Millisecond},
	{kind: containerRuns},
	{kind: notebookSteps, pause: 5 * time.Millisecond},
	{kind: kernelCells, pause: 20 * time.Millisecond},
	{kind: toolRuns, pause: 5 * time.Millisecond},
	{kind: uploads, pause: 20 * time.Millisecond},
	{kind: bans, pause: 250 * time.Millisecond},
}

// startClients starts the steady clients. They go on until they are stopped, or the test ends.
func (l *load) startClients() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var clients sync.WaitGroup
	for _, client := range steadyClients {
		mix := weightedMix(onlyKind(l.tasks, client.kind), 10_000)
		if len(mix) == 0 {
			continue
		}
		clients.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				l.perform(mix[n%len(mix)])
				time.Sleep(client.pause)
			}
		})
	}

	stop = func() {
		cancel()
		clients.Wait()
	}
	l.t.Cleanup(stop)
	return stop
}

// awaitProgress waits until every kind of task has succeeded again, and more than once.
func (l *load) awaitProgress() {
	l.t.Helper()
	before := l.currentCounts().byKind
	l.until(func() error {
		l.must(l.err())
		now := l.currentCounts().byKind
		for _, t := range l.tasks {
			if now[t.kind] < before[t.kind]+2 {
				return fmt.Errorf("%s have stopped", t.kind)
			}
		}
		return nil
	})
}
