// Package bans keeps out the users whom an operator has banned, or whose code has tried to reach the network.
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

// A Ban is the stored entry for one user. It covers the users beneath, such as "app/ana" for "app".
type Ban struct {
	User   string    `json:"user"`
	Reason string    `json:"reason"`
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"` // zero if it has no end

	// Pending counts attempts at the network while they are too few for a ban. Such an entry keeps nobody out.
	Pending int `json:"pending,omitempty"`
}

// unexpired reports whether there is an entry, and it has not reached its end.
func (b *Ban) unexpired() bool {
	return b != nil && (b.Until.IsZero() || time.Now().Before(b.Until))
}

func (b *Ban) inForce() bool {
	return b.unexpired() && b.Pending == 0
}

// String returns the message of a run that the ban denies.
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

// Find returns the ban that keeps a user out, which may be that of a user above. It returns nil if there is none.
func Find(ctx context.Context, s store.Store, user string) (*Ban, error) {
	for {
		ban, err := documents.Load[Ban](ctx, s, store.Bans, user)
		if err != nil {
			return nil, err
		}
		if ban.inForce() {
			return ban, nil
		}
		slash := strings.LastIndex(user, "/")
		if slash <= 0 {
			return nil, nil
		}
		user = user[:slash]
	}
}

// Add stores a ban in place of any entry that its user has.
func Add(ctx context.Context, s store.Store, ban Ban) error {
	return documents.Put(ctx, s, store.Bans, ban.User, &ban)
}

// Strike counts attempts at the network, and puts the ban in force once they reach the threshold. The count starts
// again if the ban's duration passes with no attempt. Strike reports whether this call banned the user.
func Strike(ctx context.Context, s store.Store, ban Ban, attempts, threshold int) (banned bool, err error) {
	err = documents.Update(ctx, s, store.Bans, ban.User, func(old *Ban) (*Ban, error) {
		if old.inForce() {
			banned = false
			return old, nil
		}
		ban.Pending = attempts
		if old.unexpired() {
			ban.Pending += old.Pending
		}
		banned = ban.Pending >= threshold
		if banned {
			ban.Pending = 0
		}
		return &ban, nil
	})
	if err != nil {
		return false, err
	}
	return banned, nil
}

// Lift removes the user's entry, with any attempts that it has counted. It reports whether a ban was in force.
func Lift(ctx context.Context, s store.Store, user string) (lifted bool, err error) {
	err = documents.Update(ctx, s, store.Bans, user, func(old *Ban) (*Ban, error) {
		lifted = old.inForce()
		return nil, nil
	})
	if err != nil {
		return false, err
	}
	return lifted, nil
}

// List returns the bans in force, in order of user.
func List(ctx context.Context, s store.Store) ([]Ban, error) {
	all, err := documents.LoadAll[Ban](ctx, s, store.Bans, "")
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(b Ban) bool { return !b.inForce() }), nil
}
