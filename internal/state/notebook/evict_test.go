package notebook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/state/natsstore"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
	"github.com/mayfly-sandbox/mayfly/store"
)

func openNATS(t *testing.T) store.Store {
	conn, err := natsconn.Connect(natsconn.Options{URL: testenv.StartNATS(t, 1).URL(), Name: "test"})
	must(t, err)
	t.Cleanup(conn.Close)
	s, err := natsstore.Open(conn, natsstore.Options{CacheDir: t.TempDir(), CacheBytes: 1 << 20})
	must(t, err)
	return s
}

// An evicting is one process's notebooks of one user, who may have two.
type evicting struct {
	*Store
	t    *testing.T
	user string
}

func newEvicting(t *testing.T, s store.Store) evicting {
	limits := testLimits
	limits.Evictable = func(string) bool { return true }
	return evicting{Store: NewStore(s, limits), t: t, user: t.Name()}
}

// use commits a step that writes a file, in each of the notebooks.
func (e evicting) use(names ...string) {
	for _, name := range names {
		file := input("a.txt", name)
		change := func(tree Tree) error { return tree.Put(file.Name, file.File) }
		edit := Edit{Change: change, Contents: map[string]io.ReaderAt{file.Hash: file.Data}}
		if err := e.EditFiles(e.t.Context(), e.user, name, edit); err != nil {
			e.t.Error(err)
		}
	}
}

func (e evicting) begin(name string) *Step {
	step, err := e.Begin(e.t.Context(), e.user, name, nil)
	must(e.t, err)
	return step
}

func (e evicting) heads() []Head {
	heads, err := e.List(e.t.Context(), e.user)
	must(e.t, err)
	return heads
}

func (e evicting) expect(want string) {
	e.t.Helper()
	var names []string
	for _, h := range e.heads() {
		names = append(names, h.Name)
	}
	if got := strings.Join(names, " "); got != want {
		e.t.Errorf("the user has %q, want %q", got, want)
	}
}

func TestTheLeastRecentlyUsedNotebookMakesWay(t *testing.T) {
	for kind, s := range map[string]store.Store{"embedded": teststore.Open(t), "NATS": openNATS(t)} {
		for name, check := range map[string]func(*testing.T, store.Store){
			"in order of use":     checkOrderOfEviction,
			"never a running one": checkRunningStepsAreSpared,
			"nor one that begins": checkAStepThatBeginsLateIsSpared,
			"one for each":        checkEvictionsAtOnce,
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { check(t, s) })
		}
	}
}

func checkOrderOfEviction(t *testing.T, s store.Store) {
	e := newEvicting(t, s)
	beneath := e
	beneath.user += "/ana"
	beneath.use("a")

	e.use("a", "b", "a")
	evicted := e.heads()[1]
	e.begin("never kept").End()
	e.expect("a b")
	e.use("c")
	e.expect("a c")
	beneath.expect("a")
	if left, err := e.findGarbage(t.Context(), &Head{ID: evicted.ID}); len(left) > 0 || err != nil {
		t.Errorf("%d of its records and files are left, %v", len(left), err)
	}

	// However far the limit has been lowered, only one makes way.
	e.limits.Count = 1
	e.use("d")
	e.expect("c d")
}

func checkRunningStepsAreSpared(t *testing.T, s store.Store) {
	e := newEvicting(t, s)
	otherProcess := newEvicting(t, s)
	e.use("a", "b")
	defer otherProcess.begin("a").End()
	e.use("b", "c")
	e.expect("a c")

	defer e.begin("c").End()
	_, err := e.Begin(t.Context(), e.user, "d", nil)
	if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "notebooks.evict spares") {
		t.Errorf("with both in use: %v", err)
	}
}

// An interruptedStore does something before its first removal.
type interruptedStore struct {
	store.Store
	beforeRemoval func()
}

func (s interruptedStore) Swap(ctx context.Context, bucket store.Bucket, document store.Document) error {
	if document.Value == nil {
		s.beforeRemoval()
	}
	return s.Store.Swap(ctx, bucket, document)
}

func checkAStepThatBeginsLateIsSpared(t *testing.T, s store.Store) {
	otherProcess := newEvicting(t, s)
	otherProcess.use("a", "b")
	interrupt := sync.OnceFunc(func() { t.Cleanup(otherProcess.begin("a").End) })
	e := newEvicting(t, interruptedStore{Store: s, beforeRemoval: interrupt})
	e.use("c")
	e.expect("a c")
}

func checkEvictionsAtOnce(t *testing.T, s store.Store) {
	const limit = 8
	processes := make([]evicting, limit)
	for i := range processes {
		processes[i] = newEvicting(t, s)
		processes[i].limits.Count = limit
		processes[i].use(fmt.Sprint("old", i))
	}
	var all sync.WaitGroup
	for i, e := range processes[:6] {
		all.Go(func() { e.use(fmt.Sprint("new", i)) })
	}
	all.Wait()
	processes[0].expect("new0 new1 new2 new3 new4 new5 old6 old7")
}
