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

	Created time.Time `json:"created"`
	// A revoked key stays in the store, or revoking the last would open the server to all.
	Revoked time.Time `json:"revoked,omitzero"`
}

// The errors for which the caller is to blame.
var (
	ErrInvalid  = errors.New("invalid key")
	ErrNotFound = errors.New("there is no such key")
)

// The lengths that a secret may have.
const (
	minSecretLength = 8
	maxSecretLength = 512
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
	return names.Check("a user", k.User)
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Add stores a key under the hash of its secret, and returns it with its ID and its time of creation.
func Add(ctx context.Context, s store.Store, secret string, key Key) (Key, error) {
	if err := key.check(secret); err != nil {
		return Key{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	key.ID = "key-" + strings.ToLower(rand.Text()[:12])
	key.Created = now()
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

// Find returns nil unless the secret is that of a key in force.
func Find(ctx context.Context, s store.Store, secret string) (*Key, error) {
	key, err := documents.Load[Key](ctx, s, store.Keys, digest.Text(secret))
	if err != nil {
		return nil, err
	}
	if key == nil || !key.Revoked.IsZero() {
		return nil, nil
	}
	return key, nil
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
	if key == nil || key.ID != id || !key.Revoked.IsZero() {
		return nil, ErrNotFound
	}
	return key, nil
}

// List returns all keys, revoked ones too, oldest first.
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
	return documents.Delete(ctx, s, store.Keys, hash)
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
