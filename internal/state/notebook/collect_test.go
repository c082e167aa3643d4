package notebook

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A stallingStore lets something else happen before blobs are listed.
type stallingStore struct {
	store.Store
	meanwhile func()
}

func (s *stallingStore) Blobs(ctx context.Context, prefix string) ([]store.BlobInfo, error) {
	s.meanwhile()
	return s.Store.Blobs(ctx, prefix)
}

func TestAHolderThatIsOvertakenLosesNoOneElsesStep(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	slow := &stallingStore{Store: s}
	ours := NewStore(slow, testLimits)
	theirs := NewStore(s, testLimits)
	commit := func(step *Step, run string) error {
		defer step.End()
		step.Save(Report{})
		_, err := step.Commit(ctx, run, "success", nil)
		return err
	}
	// overtake makes the lease lapse, and commits a step of the other process.
	overtake := func(run string) {
		must(t, documents.Update(ctx, s, store.Notebooks, headKey("ana", "n"), func(h *Head) (*Head, error) {
			h.clearLease()
			return h, nil
		}))
		must(t, commit(begin(t, theirs), run))
	}

	must(t, commit(begin(t, theirs), "first"))
	stalled := begin(t, ours)
	overtake("second")
	if err := commit(stalled, "second too"); !errors.Is(err, ErrOvertaken) {
		t.Errorf("a step was committed twice: %v", err)
	}

	slow.meanwhile = sync.OnceFunc(func() { overtake("during the collection") })
	must(t, ours.RollBack(ctx, "ana", "n", 2))
	head, _, err := NewStore(s, testLimits).Read(ctx, "ana", "n")
	must(t, err)
	if head.Latest().Run != "during the collection" {
		t.Error(head.Steps)
	}
}
