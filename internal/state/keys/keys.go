// Package keys keeps the API keys of a server. The store holds only their hashes.
package keys

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A Key is what a secret lets its holder do.
type Key struct {
	ID          string  `json:"id"` // tells nothing of the secret
	User        string  `json:"user"`
	EndUsers    bool    `json:"end_users"`   // it may name users beneath its own
	Metrics     bool    `json:"metrics"`     // it may read the metrics, which count everyone's runs
	Rate        float64 `json:"rate"`        // requests a second; 0 is no limit
	Concurrency int     `json:"concurrency"` // requests at once; 0 is no limit

	// These came with version 2.
	Scopes  []string      `json:"scopes,omitempty"`
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	Memory  int64         `json:"memory_bytes,omitempty"`
	Expires time.Time     `json:"expires,omitzero"`

	Created time.Time `json:"created"`
	// A revoked key stays in the store, or revoking the last would open the server to all.
	Revoked time.Time `json:"revoked,omitzero"`
}

// The scopes that a key can have.
const (
	ScopeRun     = "run"
	ScopeRecords = "records"
	ScopeMetrics = "metrics"
)

// Version implements [documents.Versioned]. A server that knew only version 1 would take a key that is limited or
// expires for one that is not, so it must refuse such a key.
func (k *Key) Version() int {
	if len(k.Scopes) == 0 && k.Timeout == 0 && k.Memory == 0 && k.Expires.IsZero() {
		return 1
	}
	return 2
}

// LatestVersion implements [documents.Versioned].
func (*Key) LatestVersion() int { return 2 }

// The errors for which the caller is to blame.
var (
	ErrInvalid  = errors.New("invalid key")
	ErrNotFound = errors.New("there is no such key")
	ErrExpired  = fmt.Errorf("%w: it has expired", ErrNotFound)
)

// The lengths that a secret may have.
const (
	minSecretLength = 8
	maxSecretLength = 512
)

// The least limits that a key may have, which are those of the settings.
const (
	minTimeout = time.Millisecond
	minMemory  = 32 << 20
)

// NewSecret returns a secret in the shape that the sanitizer removes from diagnostics.
func NewSecret() string { return "mayfly_" + rand.Text() + rand.Text()[:14] }

func validSecret(secret string) bool {
	if len(secret) < minSecretLength || len(secret) > maxSecretLength {
		return false
	}
	return !strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' })
}

func (k Key) check(secret string) error {
	if !validSecret(secret) {
		return fmt.Errorf("it must be %d to %d characters of ASCII, with no spaces", minSecretLength, maxSecretLength)
	}
	if k.Rate < 0 || math.IsNaN(k.Rate) || math.IsInf(k.Rate, 0) || k.Concurrency < 0 {
		return errors.New("its rate and concurrency must be numbers from 0 up")
	}
	if k.Timeout != 0 && k.Timeout < minTimeout {
		return fmt.Errorf("its time limit must be at least %v", minTimeout)
	}
	if k.Memory != 0 && k.Memory < minMemory {
		return fmt.Errorf("its memory limit must be at least %s", settings.Size(minMemory))
	}
	if k.expired() {
		return fmt.Errorf("its expiry, %s, has passed", k.Expires.Format(time.RFC3339))
	}
	if err := checkScopes(k.Scopes); err != nil {
		return err
	}
	return names.Check("a user", k.User)
}

func checkScopes(scopes []string) error {
	const remedy = "use " + ScopeRun + ", " + ScopeRecords + " or " + ScopeMetrics

	// Whoever gives an empty list does not mean the default, which can do the most.
	if scopes != nil && len(scopes) == 0 {
		return errors.New("its list of scopes is empty: " + remedy)
	}
	for _, scope := range scopes {
		if scope != ScopeRun && scope != ScopeRecords && scope != ScopeMetrics {
			return fmt.Errorf("there is no scope %.40q: %s", scope, remedy)
		}
	}
	return nil
}

func (k Key) expired() bool { return !k.Expires.IsZero() && !time.Now().Before(k.Expires) }

// inForce returns the key, unless it is nil, has been revoked or has expired.
func inForce(key *Key) (*Key, error) {
	if key == nil || !key.Revoked.IsZero() {
		return nil, ErrNotFound
	}
	if key.expired() {
		return nil, ErrExpired
	}
	return key, nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Add stores a key under the hash of its secret, and returns it with its ID and its time of creation.
func Add(ctx context.Context, s store.Store, secret string, key Key) (Key, error) {
	if err := key.check(secret); err != nil {
		return Key{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	key.ID = "key-" + strings.ToLower(rand.Text()[:12])
	key.Created = now()
	key.Expires = key.Expires.UTC().Truncate(time.Millisecond)
	key.Scopes = slices.Compact(slices.Sorted(slices.Values(key.Scopes)))
	key.Metrics = key.Metrics || slices.Contains(key.Scopes, ScopeMetrics)
	err := documents.Update(ctx, s, store.Keys, digest.Text(secret), func(old *Key) (*Key, error) {
		if old != nil {
			return nil, fmt.Errorf("%w: it is already there, as %s", ErrInvalid, old.ID)
		}
		return &key, nil
	})
	if err != nil {
		return Key{}, err
	}
	return key, nil
}

// Find returns the key with the secret if it is in force, and otherwise [ErrNotFound].
func Find(ctx context.Context, s store.Store, secret string) (*Key, error) {
	key, err := documents.Load[Key](ctx, s, store.Keys, digest.Text(secret))
	if err != nil {
		return nil, err
	}
	return inForce(key)
}

// An Index finds keys by their IDs. It remembers only where each is stored, so it sees a revocation at once.
type Index struct {
	hashes sync.Map // of secrets, by ID
}

// Find returns the key with the ID if it is in force, and otherwise [ErrNotFound].
func (i *Index) Find(ctx context.Context, s store.Store, id string) (*Key, error) {
	remembered, _ := i.hashes.Load(id)
	hash, ok := remembered.(string)
	if !ok {
		var err error
		hash, err = secretHash(ctx, s, id)
		if err != nil {
			return nil, err
		}
		i.hashes.Store(id, hash)
	}

	key, err := documents.Load[Key](ctx, s, store.Keys, hash)
	if err != nil {
		return nil, err
	}
	// A secret that was removed and imported again has another ID.
	if key != nil && key.ID != id {
		return nil, ErrNotFound
	}
	return inForce(key)
}

// List returns all keys, revoked and expired ones too, oldest first.
func List(ctx context.Context, s store.Store) ([]Key, error) {
	all, err := documents.LoadAll[Key](ctx, s, store.Keys, "")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, func(a, b Key) int { return a.Created.Compare(b.Created) })
	return all, nil
}

// Revoke ends a key. Revoking it again keeps the time of the first revocation.
func Revoke(ctx context.Context, s store.Store, id string) error {
	hash, err := secretHash(ctx, s, id)
	if err != nil {
		return err
	}
	return documents.Update(ctx, s, store.Keys, hash, func(key *Key) (*Key, error) {
		if key != nil && key.Revoked.IsZero() {
			key.Revoked = now()
		}
		return key, nil
	})
}

// Remove leaves no trace of a key.
func Remove(ctx context.Context, s store.Store, id string) error {
	hash, err := secretHash(ctx, s, id)
	if err != nil {
		return err
	}
	return documents.Put[Key](ctx, s, store.Keys, hash, nil)
}

// secretHash returns the hash under which the key with the ID is stored.
func secretHash(ctx context.Context, s store.Store, id string) (string, error) {
	listed, err := s.List(ctx, store.Keys, "")
	if err != nil {
		return "", err
	}
	for _, document := range listed {
		key, err := documents.Decode[Key](document)
		if err != nil {
			return "", err
		}
		if key.ID == id {
			return document.Key, nil
		}
	}
	return "", ErrNotFound
}
