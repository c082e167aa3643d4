// Package bans keeps users out who have reached for the network.
package bans

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A Ban is a user's standing. It covers the users beneath, such as "app/ana" for "app".
type Ban struct {
	User   string    `json:"user"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"` // zero if it has no end

	// Pending is how many attempts there have been, while they are too few for a ban.
	Pending int `json:"pending,omitempty"`
}

func (b *Ban) current() bool { return b != nil && (b.Until.IsZero() || time.Now().Before(b.Until)) }
func (b *Ban) holds() bool   { return b.current() && b.Pending == 0 }

func (b *Ban) String() string {
	end := "until an operator lifts it"
	if !b.Until.IsZero() {
		end = "until " + b.Until.UTC().Format(time.RFC3339)
	}
	return fmt.Sprintf("the user %q is banned %s: %s", b.User, end, b.Reason)
}

// New returns a ban that starts now. A duration of zero has no end.
func New(user, reason string, duration time.Duration) Ban {
	b := Ban{User: user, Reason: reason, Since: time.Now().UTC().Truncate(time.Millisecond)}
	if duration > 0 {
		b.Until = b.Since.Add(duration)
	}
	return b
}

// Find returns the ban that keeps a user out, or nil.
func Find(ctx context.Context, s store.Store, user string) (*Ban, error) {
	for {
		if b, err := documents.Load[Ban](ctx, s, store.Bans, user); err != nil || b.holds() {
			return b, err
		}
		above := strings.LastIndex(user, "/")
		if above <= 0 {
			return nil, nil
		}
		user = user[:above]
	}
}

// Add replaces the user's standing.
func Add(ctx context.Context, s store.Store, ban Ban) error {
	return documents.Update(ctx, s, store.Bans, ban.User, func(*Ban) (*Ban, error) { return &ban, nil })
}

// Strike counts attempts, and puts the ban in force once there have been threshold of
// them, none longer than its duration after the last. It reports whether it did.
func Strike(ctx context.Context, s store.Store, ban Ban, attempts, threshold int) (banned bool, err error) {
	err = documents.Update(ctx, s, store.Bans, ban.User, func(old *Ban) (*Ban, error) {
		if banned = false; old.holds() {
			return old, nil
		}
		if ban.Pending = attempts; old.current() {
			ban.Pending += old.Pending
		}
		if banned = ban.Pending >= threshold; banned {
			ban.Pending = 0
		}
		return &ban, nil
	})
	return banned && err == nil, err
}

// Lift clears the user's standing, and reports whether there was a ban.
func Lift(ctx context.Context, s store.Store, user string) (was bool, err error) {
	err = documents.Update(ctx, s, store.Bans, user, func(old *Ban) (*Ban, error) {
		was = old.holds()
		return nil, nil
	})
	return was, err
}

// List returns the bans in force.
func List(ctx context.Context, s store.Store) ([]Ban, error) {
	all, err := documents.LoadAll[Ban](ctx, s, store.Bans, "")
	return slices.DeleteFunc(all, func(b Ban) bool { return !b.holds() }), err
}
