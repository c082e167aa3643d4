package mayfly

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
	"github.com/mayfly-sandbox/mayfly/store"
)

// OpenStore opens the embedded store in store.dir, and creates it if there is none. Several processes may have it
// open at once. If store.dir is empty, the store is in memory, and what it holds is gone once it is closed.
//
// A cluster's store comes from package cluster. OpenStore refuses settings that name a cluster, because a key or a ban
// that went to this machine's store by mistake would have no effect there.
func OpenStore(ctx context.Context, config Config) (store.Store, error) {
	if config.Cluster.NATSURL != "" {
		return nil, errors.New("cluster.nats_url is set: empty it, or open the cluster's store with package cluster")
	}
	s, err := sqlite.Open(ctx, config.Store.Dir, config.Audit.Retention)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// A State reads and changes what a store holds: the audit trail, bans, API keys and uploaded files. It needs no
// runtime, and is safe for concurrent use. A change holds for every sandbox and server on the same store.
//
// Besides the errors that its methods name, any of them can return those of the store: [store.ErrFull],
// [store.ErrAway] and [store.ErrMidway].
type State struct {
	store    store.Store
	intake   *uploads.Intake
	keysByID keys.Index

	audited   bool                      // every run must write a record
	checkedAt atomic.Pointer[time.Time] // when the store last proved that it has room
}

// NewState returns the state in a store, which stays the caller's to close. The settings give the limits of uploads.
//
// Keep one State for each store: uploads in progress count against a quota only within one State.
func NewState(s store.Store, config Config) *State {
	intake := &uploads.Intake{
		Store:      s,
		Retention:  config.Uploads.Retention,
		FileBytes:  config.Limits.InputBytes,
		QuotaBytes: config.Uploads.QuotaBytes,
		QuotaFiles: config.Uploads.QuotaFiles,
	}
	return &State{store: s, intake: intake, audited: config.Audit.Enabled}
}

// checkInterval is how long a store that had room is taken to have it still. Anyone may call a readiness probe, and
// this keeps such calls from turning into as many writes.
const checkInterval = time.Second

// Ping returns nil if the store can serve runs. It is cheap enough for a readiness probe.
//
// It reads from the store. With audit.enabled a run fails unless its record can be written, so Ping also tries a write
// if the store is a [store.Checker], as both of mayfly's are. It then returns [store.ErrFull] from within a second of
// the disk filling up until there is room again.
func (s *State) Ping(ctx context.Context) error {
	if _, err := s.store.Get(ctx, store.Keys, "ready"); err != nil {
		return err
	}
	checker, ok := s.store.(store.Checker)
	if !ok || !s.audited {
		return nil
	}
	checkedAt := s.checkedAt.Load()
	if checkedAt != nil && time.Since(*checkedAt) < checkInterval {
		return nil
	}
	if err := checker.Check(ctx); err != nil {
		return err
	}
	s.checkedAt.Store(new(time.Now()))
	return nil
}

// An argumentError is [ErrInvalidRequest] with the text of its cause, which already says what is wrong.
type argumentError struct{ cause error }

func (e argumentError) Error() string   { return e.cause.Error() }
func (e argumentError) Unwrap() []error { return []error{ErrInvalidRequest, e.cause} }
