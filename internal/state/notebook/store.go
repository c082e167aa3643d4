package notebook

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/internal/state/quota"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// headPrefix starts the key of every head. Line breaks separate the parts of a key, since no name has one.
	headPrefix = "head\n"

	sweepInterval = time.Minute
)

// The errors for which a request is to blame.
var (
	ErrNotFound = errors.New("there is no such notebook")
	ErrRefused  = errors.New("the notebook cannot do that")
)

// A Store holds all users' notebooks. It is safe for concurrent use.
type Store struct {
	store  store.Store
	limits Limits
	queues queues
	cache  *recordCache
	quota  quota.Counter

	mutex   sync.Mutex
	sweptAt time.Time
}

// NewStore keeps notebooks in the store.
func NewStore(s store.Store, limits Limits) *Store {
	return &Store{store: s, limits: limits, cache: newRecordCache()}
}

// A Head is the one document of a notebook that changes. Replacing it commits a step.
type Head struct {
	ID    string    `json:"id"` // is in the names of its states and blobs
	User  string    `json:"user"`
	Name  string    `json:"name"`
	Used  time.Time `json:"used"`
	Steps []Entry   `json:"steps"` // the latest, oldest first

	// These say who holds the lease, and until when.
	Holder string    `json:"holder,omitempty"`
	Until  time.Time `json:"until,omitzero"`
}

// An Entry is a step that was committed.
type Entry struct {
	Number int       `json:"number"`
	Run    string    `json:"run"` // also names the step's state
	Time   time.Time `json:"time"`
	Status string    `json:"status"`
	Bytes  int64     `json:"bytes"`
	Blob   bool      `json:"blob,omitempty"`  // the state is stored as a blob, and not as a document
	Frees  bool      `json:"frees,omitempty"` // the state before referred to a blob that this one does not
}

// Latest returns the last step, or zero before the first.
func (h *Head) Latest() Entry {
	if len(h.Steps) == 0 {
		return Entry{}
	}
	return h.Steps[len(h.Steps)-1]
}

func headKey(user, name string) string      { return headPrefix + user + "\n" + name }
func (h *Head) stateKey(run string) string  { return "state\n" + h.ID + "\n" + run }
func (h *Head) blobName(name string) string { return "notebook-" + h.ID + "-" + name }

func newID() string { return strings.ToLower(rand.Text()) }

func notFound(name string) error { return fmt.Errorf("%w as %q", ErrNotFound, name) }

func (s *Store) tooBig() error {
	return fmt.Errorf("it does not fit the run's memory, or the notebook's limit of %s (notebooks.size)",
		settings.Size(s.limits.Bytes))
}

func (s *Store) expired(h *Head) bool {
	return s.limits.Expiry > 0 && time.Since(h.Used) > s.limits.Expiry
}

// exists is false for no head, for one that has expired, and for one whose first step is not committed yet.
func (s *Store) exists(h *Head) bool { return h != nil && !s.expired(h) && len(h.Steps) > 0 }

// List returns a user's notebooks, in order of name.
func (s *Store) List(ctx context.Context, user string) ([]Head, error) {
	heads, err := documents.LoadAll[Head](ctx, s.store, store.Notebooks, headKey(user, ""))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(heads, func(h Head) bool { return !s.exists(&h) }), nil
}

// Read returns a notebook as its last step left it.
func (s *Store) Read(ctx context.Context, user, name string) (*Head, State, error) {
	h, err := documents.Load[Head](ctx, s.store, store.Notebooks, headKey(user, name))
	if err != nil {
		return nil, State{}, err
	}
	if !s.exists(h) {
		return nil, State{}, notFound(name)
	}
	state, _, err := s.loadState(ctx, h)
	return h, state, err
}

// RollBack makes a notebook as it was before a step, and forgets that step and later ones.
func (s *Store) RollBack(ctx context.Context, user, name string, before int) error {
	l, err := s.acquire(ctx, leaseRequest{user: user, name: name})
	if err != nil {
		return err
	}
	defer l.release()

	// Going back to before a step needs the state of the step before it. Only step 1 needs none.
	earliest := l.head.Steps[0].Number + 1
	if earliest == 2 {
		earliest = 1
	}
	latest := l.head.Latest().Number
	if before != 1 && (before < earliest || before > latest) {
		return fmt.Errorf("%w: it can go back to before step 1, or any of %d to %d (notebooks.steps)",
			ErrRefused, earliest, latest)
	}
	kept := slices.DeleteFunc(slices.Clone(l.head.Steps), func(e Entry) bool { return e.Number >= before })
	return l.commitAndCollect(ctx, kept)
}

// sweep removes the notebooks that have expired, at most once a minute. It ignores errors, since it will run again.
func (s *Store) sweep(ctx context.Context) {
	if !s.claimSweep() {
		return
	}
	listed, _ := s.store.List(ctx, store.Notebooks, headPrefix)
	for _, document := range listed {
		h, err := documents.Decode[Head](document)
		if err != nil || !s.expired(h) || time.Now().Before(h.Until) {
			continue
		}
		removal := store.Document{Key: document.Key, Revision: document.Revision}
		if s.store.Swap(ctx, store.Notebooks, removal) == nil {
			s.removeContents(ctx, h.ID)
		}
	}
}

func (s *Store) claimSweep() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if time.Since(s.sweptAt) <= sweepInterval {
		return false
	}
	s.sweptAt = time.Now()
	return true
}
