package mayfly

import (
	"context"
	"errors"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/bans"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
)

// A Ban denies every run of a user. It also covers the users beneath that one, such as "app/ana" for "app".
type Ban struct {
	User   string    `json:"user"`
	Reason string    `json:"reason"` // what the user is told
	Since  time.Time `json:"since"`
	Until  time.Time `json:"until,omitzero"` // zero if it lasts until it is lifted
}

// String returns the message of a run that the ban denies.
func (b Ban) String() string {
	stored := bans.Ban{User: b.User, Reason: b.Reason, Since: b.Since, Until: b.Until}
	return stored.String()
}

func publicBan(stored bans.Ban) Ban {
	return Ban{User: stored.User, Reason: stored.Reason, Since: stored.Since, Until: stored.Until}
}

// Bans returns the bans in force, in order of user.
func (s *State) Bans(ctx context.Context) ([]Ban, error) {
	stored, err := bans.List(ctx, s.store)
	if err != nil {
		return nil, err
	}
	all := make([]Ban, len(stored))
	for i, ban := range stored {
		all[i] = publicBan(ban)
	}
	return all, nil
}

// AddBan bans a user from now on, in place of any ban that the user has. A duration of zero has no end. The error
// for a bad name or a negative duration is [ErrInvalidRequest].
func (s *State) AddBan(ctx context.Context, user, reason string, duration time.Duration) (Ban, error) {
	if err := names.Check("a user", user); err != nil {
		return Ban{}, argumentError{err}
	}
	if duration < 0 {
		return Ban{}, argumentError{errors.New("the duration of a ban must not be negative")}
	}
	ban := bans.New(user, reason, duration)
	if err := bans.Add(ctx, s.store, ban); err != nil {
		return Ban{}, err
	}
	return publicBan(ban), nil
}

// LiftBan ends a user's own ban, and reports whether there was one. It also forgets the user's attempts at the
// network that were too few for a ban. The ban of a user above stays in force.
func (s *State) LiftBan(ctx context.Context, user string) (lifted bool, err error) {
	return bans.Lift(ctx, s.store, user)
}
