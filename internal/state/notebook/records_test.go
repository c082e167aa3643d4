package notebook

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
	"github.com/mayfly-sandbox/mayfly/store"
)

// bulk returns a report of so many variables of 10,000 bytes each.
func bulk(count int) Report {
	var report Report
	for i := range count {
		report.Groups = append(report.Groups, dataGroup(fmt.Sprint("bulk", i), fmt.Sprintf("%010000d", i)))
	}
	return report
}

// smallStep changes one variable. With a part, it also frees the blob of the step before.
func smallStep(t testing.TB, notebooks *Store, n int, withPart bool) {
	step := begin(t, notebooks)
	group := dataGroup("n", fmt.Sprint(n))
	if withPart {
		group.Parts = []string{sendPart(t, step, fmt.Sprint(n))}
	}
	finish(t, step, Report{Groups: []ReportedGroup{group}})
}

func TestAStepCostsWhatItChanges(t *testing.T) {
	const stateBytes = 1_000_000
	limits := testLimits
	limits.Steps = 20
	for _, withPart := range []bool{false, true} {
		s := &meteredStore{Store: teststore.Open(t)}
		notebooks := NewStore(s, limits)
		takeStep(t, notebooks, bulk(stateBytes/10_000))
		for n := range 25 {
			smallStep(t, notebooks, n, withPart)
		}

		s.bytes = 0
		smallStep(t, notebooks, -1, withPart)
		if s.bytes > stateBytes/10 {
			t.Errorf("a small step moves %d bytes to and from the store", s.bytes)
		}

		// A process that has just started has to read the state, but only once.
		s.bytes = 0
		smallStep(t, NewStore(s, limits), -2, withPart)
		if s.bytes > stateBytes*5/4 {
			t.Errorf("the first step of a process moves %d bytes", s.bytes)
		}
	}
}

func BenchmarkSmallStep(b *testing.B) {
	limits := testLimits
	limits.Steps = 20
	for _, variables := range []int{0, 30, 1000} {
		b.Run(fmt.Sprintf("beside %d kB", variables*10), func(b *testing.B) {
			notebooks := NewStore(teststore.Open(b), limits)
			takeStep(b, notebooks, bulk(variables))
			for n := 0; b.Loop(); n++ {
				smallStep(b, notebooks, n, false)
			}
		})
	}
}

func encoded(t *testing.T, state State) string {
	text, err := json.Marshal(state)
	must(t, err)
	return string(text)
}

// randomStep makes changes of every size, and now and then one that is too large for a delta.
func randomStep(t *testing.T, random *rand.Rand, step *Step) {
	name := func(prefix string) string { return fmt.Sprint(prefix, random.IntN(4)) }
	group := dataGroup(name("v"), fmt.Sprint(random.Int()))
	if random.IntN(3) == 0 {
		group.Parts = []string{sendPart(t, step, name("part"))}
	}
	report := Report{
		Variables: map[string]Variable{name("m"): {Kind: Import, Module: "json"}},
		Groups:    []ReportedGroup{group},
		Gone:      []string{name("v"), name("m")},
		Removed:   []string{name("file")},
		Folders:   []string{name("folder")},
	}
	if random.IntN(8) == 0 {
		size := 50_000 + random.IntN(maxDocument)
		report.Groups = append(report.Groups, dataGroup("bulk", strings.Repeat(name(""), size)))
	}
	finish(t, step, report, input(name("file"), name("content")))
}

// checkNoGarbage checks that the store has all that the kept steps need, and nothing else.
func checkNoGarbage(t *testing.T, s store.Store) {
	t.Helper()
	ctx := t.Context()
	fresh := NewStore(s, testLimits)
	head, _, err := fresh.Read(ctx, "ana", "n")
	must(t, err)
	if garbage, err := fresh.findGarbage(ctx, head); err != nil || len(garbage) > 0 {
		t.Fatalf("%d things are garbage, %v", len(garbage), err)
	}
	for len(head.Steps) > 0 {
		state, _, err := fresh.loadState(ctx, head)
		must(t, err)
		for hash := range state.blobs() {
			_, err := s.Blob(ctx, head.blobName(hash))
			must(t, err)
		}
		head.Steps = head.Steps[:len(head.Steps)-1]
	}
}

func TestDeltasGiveTheStatesThatSnapshotsWould(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	notebooks := NewStore(s, testLimits)
	random := rand.New(rand.NewPCG(1, 2))

	// The twin's steps never have a base, so it writes only snapshots.
	twinStore := teststore.Open(t)
	twin := NewStore(twinStore, testLimits)
	twinRandom := rand.New(rand.NewPCG(1, 2))

	deltas := 0
	for i := range 60 {
		randomStep(t, random, begin(t, notebooks))
		twinStep := begin(t, twin)
		twinStep.base = nil
		randomStep(t, twinRandom, twinStep)

		head, _, err := notebooks.Read(ctx, "ana", "n")
		must(t, err)
		latest, err := notebooks.loadRecord(ctx, head, head.Latest().recordName())
		must(t, err)
		if latest.Delta != nil {
			deltas++
		}
		if i%13 == 12 {
			must(t, notebooks.RollBack(ctx, "ana", "n", head.Latest().Number-2))
			must(t, twin.RollBack(ctx, "ana", "n", head.Latest().Number-2))
		}
		if encoded(t, stored(t, s)) != encoded(t, stored(t, twinStore)) {
			t.Fatalf("the states differ after %d steps", i+1)
		}
		checkNoGarbage(t, s)
	}
	if deltas < 20 {
		t.Errorf("only %d steps were stored as deltas", deltas)
	}

	must(t, notebooks.RollBack(ctx, "ana", "n", 1))
	blobs, err := s.Blobs(ctx, "")
	must(t, err)
	records, err := s.List(ctx, store.Notebooks, "")
	if len(blobs)+len(records) > 0 || notebooks.cache.bytes > 0 || err != nil {
		t.Errorf("%d blobs, %d documents and %d cached bytes are left", len(blobs), len(records), notebooks.cache.bytes)
	}
}

func TestADeletedVariableDoesNotStayInItsBaseForEver(t *testing.T) {
	s := teststore.Open(t)
	notebooks := NewStore(s, testLimits)
	report := bulk(10)
	report.Groups = append(report.Groups, dataGroup("private", "a private text"))
	takeStep(t, notebooks, report)
	for range maxDeltaSteps + testLimits.Steps + 1 {
		takeStep(t, notebooks, Report{Gone: []string{"private"}})
	}
	records, err := s.List(t.Context(), store.Notebooks, "")
	must(t, err)
	for _, document := range records {
		if strings.Contains(string(document.Value), "a private text") {
			t.Errorf("it is still in %q", document.Key)
		}
	}
}

func TestADeltaIsNotTakenForASnapshotByAnOlderMayfly(t *testing.T) {
	base := &record{Snapshot: &State{}, bytes: 1 << 20}
	_, text, err := encodeState(State{}, 1, base)
	must(t, err)
	_, err = documents.Decode[State](store.Document{Value: text})
	if err == nil || !strings.Contains(err.Error(), "a newer mayfly wrote it") {
		t.Errorf("%s: %v", text, err)
	}
}

func TestTheCacheKeepsToItsSize(t *testing.T) {
	cache := newRecordCache()
	for _, key := range []string{"a", "b", "b", "c"} {
		cache.add(key, &record{bytes: maxCacheBytes / 2})
	}
	if cache.get("a") != nil || cache.get("b") == nil || cache.get("c") == nil || cache.bytes != maxCacheBytes {
		t.Errorf("it has %v, in %d bytes", cache.records.Keys(), cache.bytes)
	}
}
