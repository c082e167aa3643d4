package notebook

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// maxDocument is the longest state that is a document. A longer one is a blob.
const maxDocument = 256 << 10

// The errors for which a request is to blame.
var (
	ErrNotFound = errors.New("there is no such notebook")
	ErrRefused  = errors.New("the notebook cannot do that")
)

// A Store is all users' notebooks. It is safe for concurrent use.
type Store struct {
	store  store.Store
	limits Limits

	mutex sync.Mutex
	last  map[string]chan struct{} // closed when the latest in line for a notebook is done
	swept time.Time
}

// NewStore keeps notebooks in the store.
func NewStore(s store.Store, limits Limits) *Store {
	return &Store{store: s, limits: limits, last: map[string]chan struct{}{}}
}

// A Head is a notebook's one document that changes. Replacing it commits a step.
type Head struct {
	ID    string    `json:"id"` // names its states and blobs
	User  string    `json:"user"`
	Name  string    `json:"name"`
	Used  time.Time `json:"used"`
	Steps []Entry   `json:"steps"` // the latest, oldest first

	Holder string    `json:"holder,omitempty"` // of the lease
	Until  time.Time `json:"until,omitzero"`
}

// An Entry is a step that was committed.
type Entry struct {
	Number int       `json:"number"`
	Run    string    `json:"run"` // which also names its state
	Time   time.Time `json:"time"`
	Status string    `json:"status"`
	Bytes  int64     `json:"bytes"`
	Blob   bool      `json:"blob,omitempty"`  // its state is one
	Frees  bool      `json:"frees,omitempty"` // the state before had a blob that this one has not
}

// Latest is zero before the first step.
func (h *Head) Latest() Entry {
	if len(h.Steps) == 0 {
		return Entry{}
	}
	return h.Steps[len(h.Steps)-1]
}

func headKey(user, name string) string      { return "head\n" + user + "\n" + name } // no name has a line break
func (h *Head) stateKey(run string) string  { return "state\n" + h.ID + "\n" + run }
func (h *Head) blobName(name string) string { return "notebook-" + h.ID + "-" + name }

func (s *Store) expired(h *Head) bool {
	return s.limits.Expiry > 0 && time.Since(h.Used) > s.limits.Expiry
}

// List returns a user's notebooks, by name.
func (s *Store) List(ctx context.Context, user string) ([]Head, error) {
	heads, err := documents.LoadAll[Head](ctx, s.store, store.Notebooks, headKey(user, ""))
	return slices.DeleteFunc(heads, func(h Head) bool { return s.expired(&h) || len(h.Steps) == 0 }), err
}

// Read returns a notebook as its last step left it.
func (s *Store) Read(ctx context.Context, user, name string) (*Head, State, error) {
	h, err := documents.Load[Head](ctx, s.store, store.Notebooks, headKey(user, name))
	if err != nil {
		return nil, State{}, err
	} else if h == nil || s.expired(h) || len(h.Steps) == 0 {
		return nil, State{}, fmt.Errorf("%w as %q", ErrNotFound, name)
	}
	state, err := s.state(ctx, h, h.Latest())
	return h, state, err
}

func (s *Store) state(ctx context.Context, h *Head, step Entry) (_ State, err error) {
	document := store.Document{Key: h.Name}
	switch {
	case step.Run == "":
		return State{}, nil
	case step.Blob:
		var path string
		if path, err = s.store.Blob(ctx, h.blobName(step.Run)); err == nil {
			document.Value, err = os.ReadFile(path)
		}
	default:
		document, err = s.store.Get(ctx, store.Notebooks, h.stateKey(step.Run))
	}
	if err != nil {
		return State{}, err
	}
	state, err := documents.Decode[State](document)
	if state == nil {
		return State{}, errors.Join(fmt.Errorf("the state of the notebook %q is gone", h.Name), err)
	}
	return *state, nil
}

func (s *Store) putState(ctx context.Context, h *Head, step *Entry, state State) error {
	text, err := documents.Encode(&state)
	if step.Blob = len(text) > maxDocument; err == nil && step.Blob {
		_, err = s.store.PutBlob(ctx, h.blobName(step.Run), bytes.NewReader(text))
	} else if err == nil {
		err = s.store.Swap(ctx, store.Notebooks, store.Document{Key: h.stateKey(step.Run), Value: text})
	}
	return err
}

// RollBack makes a notebook as it was before a step, and forgets that step and later ones.
func (s *Store) RollBack(ctx context.Context, user, name string, before int) error {
	l, err := s.lease(ctx, user, name, false, nil)
	if err != nil {
		return err
	}
	defer l.release()
	steps := l.head.Steps
	first, last := steps[0].Number+1, l.head.Latest().Number
	if first == 2 {
		first = 1
	}
	if before != 1 && (before < first || before > last) {
		return fmt.Errorf("%w: it can go back to before step 1, or any of %d to %d (notebooks.steps)", ErrRefused, first, last)
	}
	return l.replace(ctx, slices.DeleteFunc(slices.Clone(steps), func(e Entry) bool { return e.Number >= before }), true)
}

// sweep removes the notebooks that have expired, at most once a minute.
func (s *Store) sweep(ctx context.Context) {
	s.mutex.Lock()
	due := time.Since(s.swept) > time.Minute
	if due {
		s.swept = time.Now()
	}
	s.mutex.Unlock()
	if !due {
		return
	}
	listed, _ := s.store.List(ctx, store.Notebooks, "head\n") // it will be tried again
	for _, document := range listed {
		if h, _ := documents.Decode[Head](document); h != nil && s.expired(h) && time.Now().After(h.Until) {
			s.discard(ctx, document, h)
		}
	}
}

func (s *Store) discard(ctx context.Context, document store.Document, h *Head) {
	if document.Value, h.Steps = nil, nil; s.store.Swap(ctx, store.Notebooks, document) == nil {
		_ = s.collect(ctx, h, nil)
	}
}

func newID() string { return strings.ToLower(rand.Text()) }
