package mayfly

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
)

var (
	// ErrNoKey means that no key has the ID, or that no key in force has the secret.
	ErrNoKey = keys.ErrNotFound
	// ErrKeyExpired means that the key is past [Key.Expires]. It comes with [ErrNoKey].
	ErrKeyExpired = keys.ErrExpired
)

// The values of [Key.Scopes]. Each route that takes a key needs one of them.
const (
	ScopeRun     = keys.ScopeRun     // to run code, and to use files, notebooks and kernels
	ScopeRecords = keys.ScopeRecords // to read the audit records of the key's users
	ScopeMetrics = keys.ScopeMetrics // to read the metrics, which count everyone's runs
)

// A Key says what the holder of a secret may ask of the HTTP API. The store keeps only a hash of the secret.
type Key struct {
	ID          string  `json:"id"`          // tells nothing of the secret
	User        string  `json:"user"`        // whose runs, files and notebooks its requests are
	EndUsers    bool    `json:"end_users"`   // it may name users beneath its own
	Metrics     bool    `json:"metrics"`     // it has ScopeMetrics, whatever Scopes says
	Rate        float64 `json:"rate"`        // requests a second, on all of a cluster's servers; 0 is no limit
	Concurrency int     `json:"concurrency"` // requests at once, on each server; 0 is no limit

	// Scopes are what the key may do. Nil is [ScopeRun] and [ScopeRecords].
	Scopes []string `json:"scopes,omitempty"`

	// Timeout and Memory, in bytes, lower limits.timeout and limits.memory for the key's runs. Zero, or more than
	// those, means those.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
	Memory  int64         `json:"memory_bytes,omitempty"`

	// Expires is when the key stops working. Zero is never.
	Expires time.Time `json:"expires,omitzero"`

	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"` // zero unless it has been revoked
}

// Allows reports whether the key has the scope.
func (k Key) Allows(scope string) bool {
	if scope == ScopeMetrics && k.Metrics {
		return true
	}
	if k.Scopes == nil {
		return scope == ScopeRun || scope == ScopeRecords
	}
	return slices.Contains(k.Scopes, scope)
}

// Keys returns all keys, revoked and expired ones too, oldest first.
func (s *State) Keys(ctx context.Context) ([]Key, error) {
	stored, err := keys.List(ctx, s.store)
	if err != nil {
		return nil, err
	}
	all := make([]Key, len(stored))
	for i, key := range stored {
		all[i] = Key(key)
	}
	return all, nil
}

// CreateKey stores a key with a new secret, and returns both. The secret cannot be read again.
//
// It sets the key's ID and Created. The error for a bad user, scope, limit or expiry is [ErrInvalidRequest].
func (s *State) CreateKey(ctx context.Context, key Key) (created Key, secret string, err error) {
	secret = keys.NewSecret()
	created, err = s.ImportKey(ctx, key, secret)
	if err != nil {
		return Key{}, "", err
	}
	return created, secret, nil
}

// ImportKey is [State.CreateKey] for a secret that clients already have. The secret must be 8 to 512 characters of
// ASCII with no spaces, and no other key may have it. Otherwise the error is [ErrInvalidRequest].
func (s *State) ImportKey(ctx context.Context, key Key, secret string) (Key, error) {
	stored, err := keys.Add(ctx, s.store, secret, keys.Key(key))
	if errors.Is(err, keys.ErrInvalid) {
		return Key{}, argumentError{err}
	}
	if err != nil {
		return Key{}, err
	}
	return Key(stored), nil
}

// FindKey returns the key that has the secret. The error is [ErrNoKey] if there is none, or it has been revoked or
// has expired.
func (s *State) FindKey(ctx context.Context, secret string) (Key, error) {
	stored, err := keys.Find(ctx, s.store, secret)
	if err != nil {
		return Key{}, err
	}
	return Key(*stored), nil
}

// KeyByID is [State.FindKey] for a key's ID. It is for checking that a key is still in force, when its secret is not
// at hand.
func (s *State) KeyByID(ctx context.Context, id string) (Key, error) {
	stored, err := s.keysByID.Find(ctx, s.store, id)
	if err != nil {
		return Key{}, err
	}
	return Key(*stored), nil
}

// RevokeKey ends the key with the ID, on running servers too, or returns [ErrNoKey]. The key stays in the list, so
// that revoking the last one does not open a server to all.
func (s *State) RevokeKey(ctx context.Context, id string) error {
	return keys.Revoke(ctx, s.store, id)
}

// RemoveKey forgets the key with the ID, or returns [ErrNoKey]. A server that starts with no keys asks for none.
func (s *State) RemoveKey(ctx context.Context, id string) error {
	return keys.Remove(ctx, s.store, id)
}
