// Package kernels keeps the records of long-lived kernels. A kernel is a notebook with an ID, an execution count and
// an expiry. No process belongs to it, so every server on the store can serve it.
package kernels

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/state/quota"
	"github.com/mayfly-sandbox/mayfly/store"
)

// keyPrefix starts the key of every record. They share the notebooks' bucket, which every store has.
const keyPrefix = "kernel\n"

// The errors that callers tell apart.
var (
	ErrNotFound    = errors.New("there is no such kernel")
	ErrTooMany     = errors.New("the user has too many kernels")
	ErrInterrupted = errors.New("the kernel was interrupted")
	ErrRestarted   = errors.New("the kernel was restarted")
)

// A Record is all that is stored of a kernel, besides its notebook.
type Record struct {
	ID       string            `json:"id"`
	Kind     string            `json:"kind"`
	User     string            `json:"user"`
	Parent   string            `json:"parent,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`

	// HasChildren saves looking for them when most kernels are deleted.
	HasChildren bool `json:"has_children,omitempty"`

	Created time.Time     `json:"created"`
	Used    time.Time     `json:"used"`
	Expires time.Time     `json:"expires,omitzero"`
	Idle    time.Duration `json:"idle,omitempty"`

	Count      int `json:"count"`
	Restarts   int `json:"restarts"`
	Interrupts int `json:"interrupts"` // a running cell ends when it sees this change

	// BusyUntil is kept in the future by a running cell. It lapses if that cell's server dies.
	BusyUntil time.Time `json:"busy_until,omitzero"`
}

// Notebook names the kernel's notebook. Each restart has its own, so a cell from before it cannot change the new one.
func (r *Record) Notebook() string { return fmt.Sprintf("kernel-%s-%d", r.ID, r.Restarts) }

// IsKernelsNotebook reports whether a name has the form that [Record.Notebook] gives.
var IsKernelsNotebook = regexp.MustCompile(`^kernel-[0-9a-f-]{36}-\d+$`).MatchString

func (r *Record) expired() bool { return !r.Expires.IsZero() && time.Now().After(r.Expires) }

// touch notes a use, which puts off the expiry of a kernel that expires when it is idle.
func (r *Record) touch() {
	r.Used = time.Now().UTC()
	if r.Idle > 0 {
		r.Expires = r.Used.Add(r.Idle)
	}
}

// A Store holds all users' kernels. It is safe for concurrent use.
type Store struct {
	store     store.Store
	notebooks *notebook.Store
	limit     int // for each user
	quota     quota.Counter

	mutex   sync.Mutex
	running map[string][]*Cell // the cells in this process, by their kernel's ID
}

// NewStore keeps kernels in the store, beside their notebooks.
func NewStore(s store.Store, notebooks *notebook.Store, limit int) *Store {
	return &Store{store: s, notebooks: notebooks, limit: limit, running: map[string][]*Cell{}}
}

// newID returns a UUID that starts with hashes of the user's top level and of the whole user. So one key in the store
// serves both to find a kernel by its ID alone and to list a user's kernels.
func newID(user string) uuid.UUID {
	top, _, _ := strings.Cut(user, "/")
	topHash := sha256.Sum256([]byte(top))
	userHash := sha256.Sum256([]byte(user))
	id := uuid.New()
	copy(id[0:4], topHash[:])
	copy(id[4:6], userHash[:])
	return id
}

func topPrefix(id uuid.UUID) string  { return fmt.Sprintf("%s%x\n", keyPrefix, id[0:4]) }
func userPrefix(id uuid.UUID) string { return fmt.Sprintf("%s%x\n", topPrefix(id), id[4:6]) }

func keyOf(id string) (string, error) {
	parsed, err := uuid.Parse(id)
	if err != nil || parsed.String() != id {
		return "", ErrNotFound
	}
	return userPrefix(parsed) + id, nil
}

// Create stores a new kernel, and sets its ID and its times.
func (s *Store) Create(ctx context.Context, r *Record) error {
	if r.Parent != "" {
		if err := s.noteChild(ctx, r); err != nil {
			return err
		}
	}
	has, ok, err := s.quota.Admit(r.User, s.limit, func() (int, error) {
		own, err := s.own(ctx, r.User)
		return len(withoutExpired(own)), err
	})
	if err != nil {
		return err
	}
	if !ok {
		return fmt.Errorf("%w: delete one of the %d, or raise notebooks.count", ErrTooMany, has)
	}

	id := newID(r.User)
	r.ID = id.String()
	r.touch()
	r.Created = r.Used
	value, err := documents.Encode(r)
	if err != nil {
		return err
	}
	return s.store.Swap(ctx, store.Notebooks, store.Document{Key: userPrefix(id) + r.ID, Value: value})
}

func (s *Store) noteChild(ctx context.Context, child *Record) error {
	_, err := s.Update(ctx, child.Parent, func(parent *Record) error {
		if parent.User != child.User || parent.Parent != "" {
			return ErrNotFound
		}
		parent.HasChildren = true
		return nil
	})
	return err
}

// Find returns a kernel that has not expired, or [ErrNotFound].
func (s *Store) Find(ctx context.Context, id string) (*Record, error) {
	key, err := keyOf(id)
	if err != nil {
		return nil, err
	}
	r, err := documents.Load[Record](ctx, s.store, store.Notebooks, key)
	if err != nil {
		return nil, err
	}
	return r, s.checkAlive(ctx, r)
}

func (s *Store) checkAlive(ctx context.Context, r *Record) error {
	if r == nil || r.expired() {
		return ErrNotFound
	}
	if r.Parent == "" {
		return nil
	}
	_, err := s.Find(ctx, r.Parent)
	return err
}

// List returns the kernels of a user and of the users beneath it, oldest first.
func (s *Store) List(ctx context.Context, user string) ([]Record, error) {
	all, err := documents.LoadAll[Record](ctx, s.store, store.Notebooks, topPrefix(newID(user)))
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(r Record) bool { return !strings.HasPrefix(r.User+"/", user+"/") })
	slices.SortStableFunc(all, func(a, b Record) int { return a.Created.Compare(b.Created) })
	return withoutExpired(all), nil
}

// own returns the records of exactly one user, expired ones too.
func (s *Store) own(ctx context.Context, user string) ([]Record, error) {
	all, err := documents.LoadAll[Record](ctx, s.store, store.Notebooks, userPrefix(newID(user)))
	return slices.DeleteFunc(all, func(r Record) bool { return r.User != user }), err
}

// withoutExpired also leaves out the kernels whose parent is not there, or has expired.
func withoutExpired(all []Record) []Record {
	alive := map[string]bool{}
	for _, r := range all {
		alive[r.ID] = !r.expired()
	}
	return slices.DeleteFunc(all, func(r Record) bool {
		return !alive[r.ID] || (r.Parent != "" && !alive[r.Parent])
	})
}

// Update changes a kernel's record, and returns the new one. It may call change more than once.
func (s *Store) Update(ctx context.Context, id string, change func(*Record) error) (*Record, error) {
	key, err := keyOf(id)
	if err != nil {
		return nil, err
	}
	var updated *Record
	err = documents.Update(ctx, s.store, store.Notebooks, key, func(r *Record) (*Record, error) {
		if err := s.checkAlive(ctx, r); err != nil {
			return nil, err
		}
		updated = r
		return r, change(r)
	})
	if err != nil {
		return nil, err
	}
	return updated, nil
}

// Interrupt ends the kernel's running cells, in every process.
func (s *Store) Interrupt(ctx context.Context, id string) error {
	r, err := s.Update(ctx, id, func(r *Record) error {
		r.Interrupts++
		return nil
	})
	if err != nil {
		return err
	}
	s.tellCells(id, r)
	return nil
}

// Restart ends the kernel's running cells, and gives it an empty notebook and a count of 0.
func (s *Store) Restart(ctx context.Context, id string) (*Record, error) {
	var before Record
	r, err := s.Update(ctx, id, func(r *Record) error {
		before = *r
		r.Restarts++
		r.Count = 0
		r.BusyUntil = time.Time{}
		r.touch()
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.tellCells(id, r)
	return r, s.deleteNotebook(ctx, &before)
}
