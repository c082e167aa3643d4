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

const shortest, longest = 8, 512

// NewSecret returns a secret in the shape that the sanitizer removes from diagnostics.
func NewSecret() string { return "mayfly_" + rand.Text() + rand.Text()[:14] }

func (k Key) check(secret string) error {
	switch {
	case len(secret) < shortest || len(secret) > longest || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fmt.Errorf("it must be %d to %d characters of ASCII, with no spaces", shortest, longest)
	case !(k.Rate >= 0) || math.IsInf(k.Rate, 0) || k.Concurrency < 0:
		return errors.New("its rate and concurrency must be numbers from 0 up")
	}
	return names.Check("a user", k.User)
}

// Add stores a key, and returns it with its ID.
func Add(ctx context.Context, s store.Store, secret string, key Key) (Key, error) {
	if err := key.check(secret); err != nil {
		return key, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	key.ID, key.Created = "key-"+strings.ToLower(rand.Text()[:12]), time.Now().UTC().Truncate(time.Millisecond)
	return key, documents.Update(ctx, s, store.Keys, digest.Text(secret), func(old *Key) (*Key, error) {
		if old != nil {
			return nil, fmt.Errorf("%w: it is already there, as %s", ErrInvalid, old.ID)
		}
		return &key, nil
	})
}

// Find returns nil unless the secret is that of a key in force.
func Find(ctx context.Context, s store.Store, secret string) (*Key, error) {
	key, err := documents.Load[Key](ctx, s, store.Keys, digest.Text(secret))
	if key == nil || !key.Revoked.IsZero() {
		return nil, err
	}
	return key, nil
}

// List returns all keys, revoked ones too, oldest first.
func List(ctx context.Context, s store.Store) ([]Key, error) {
	all, err := documents.LoadAll[Key](ctx, s, store.Keys, "")
	slices.SortStableFunc(all, func(a, b Key) int { return a.Created.Compare(b.Created) })
	return all, err
}

// Revoke ends a key.
func Revoke(ctx context.Context, s store.Store, id string) error {
	return change(ctx, s, id, func(key *Key) (*Key, error) {
		if key != nil && key.Revoked.IsZero() {
			key.Revoked = time.Now().UTC().Truncate(time.Millisecond)
		}
		return key, nil
	})
}

// Remove leaves no trace of a key.
func Remove(ctx context.Context, s store.Store, id string) error {
	return change(ctx, s, id, func(*Key) (*Key, error) { return nil, nil })
}

func change(ctx context.Context, s store.Store, id string, how func(*Key) (*Key, error)) error {
	listed, err := s.List(ctx, store.Keys, "")
	if err != nil {
		return err
	}
	for _, document := range listed {
		if key, err := documents.Decode[Key](document); err != nil {
			return err
		} else if key.ID == id {
			return documents.Update(ctx, s, store.Keys, document.Key, how)
		}
	}
	return ErrNotFound
}
