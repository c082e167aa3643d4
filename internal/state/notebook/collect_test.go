package notebook

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/store"
)

// stalling is a store in which something else happens before blobs are listed.
type stalling struct {
	store.Store
	meanwhile func()
}

func (s *stalling) Blobs(ctx context.Context, prefix string) ([]store.BlobInfo, error) {
	s.meanwhile()
	return s.Store.Blobs(ctx, prefix)
}

func TestAHolderThatIsOvertakenLosesNoOneElsesStep(t *testing.T) {
	ctx, limits := t.Context(), Limits{Bytes: 1 << 20, Count: 1, Steps: 5}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := sqlite.Open(ctx, "", 0)
	check(err)
	defer s.Close()
	slow := &stalling{Store: s}
	ours, theirs := NewStore(slow, limits), NewStore(s, limits)
	begin := func(notebooks *Store) *Step {
		step, err := notebooks.Begin(ctx, "ana", "n", nil)
		check(err)
		step.Save(Report{})
		return step
	}
	commit := func(step *Step, run string) error {
		defer step.End()
		_, err := step.Commit(ctx, run, "success", nil)
		return err
	}
	overtake := func(run string) {
		check(documents.Update(ctx, s, store.Notebooks, headKey("ana", "n"), func(h *Head) (*Head, error) {
			h.Holder, h.Until = "", time.Time{}
			return h, nil
		}))
		check(commit(begin(theirs), run))
	}

	check(commit(begin(theirs), "first"))
	stalled := begin(ours)
	overtake("second")
	if err := commit(stalled, "second too"); !errors.Is(err, ErrOvertaken) {
		t.Errorf("a step was committed twice: %v", err)
	}

	slow.meanwhile = sync.OnceFunc(func() { overtake("during the collection") })
	check(ours.RollBack(ctx, "ana", "n", 2))
	head, _, err := theirs.Read(ctx, "ana", "n")
	if check(err); head.Latest().Run != "during the collection" {
		t.Error(head.Steps)
	}
}
