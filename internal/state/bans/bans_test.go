package bans

import (
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expired(user string) Ban { return Ban{User: user, Until: time.Now().Add(-time.Second)} }

func TestABanCoversTheUsersBeneath(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	must(0, Add(ctx, s, New("app/eve", "why", time.Hour)))
	must(0, Add(ctx, s, expired("app/eve/old")))
	must(0, Add(ctx, s, expired("other")))

	banned := map[string]bool{
		"app/eve": true, "app/eve/a/b": true, "app/eve/old": true,
		"app": false, "app/evelyn": false, "other": false,
	}
	for user, want := range banned {
		if ban := must(Find(ctx, s, user)); (ban != nil) != want {
			t.Errorf("%s has the ban %v", user, ban)
		}
	}
	if all := must(List(ctx, s)); len(all) != 1 || all[0].User != "app/eve" {
		t.Error(all)
	}
	if must(Lift(ctx, s, "app/eve/old")) || !must(Lift(ctx, s, "app/eve")) {
		t.Error("Lift does not say which of the bans was in force")
	}
	if ban := must(Find(ctx, s, "app/eve")); ban != nil {
		t.Errorf("%v is still there", ban)
	}
}

func TestStrikesAddUpToABan(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	const threshold = 3
	strikes := []struct {
		ban      Ban
		attempts int
		bans     bool
		inForce  string // the reason
	}{
		{ban: expired("eve"), attempts: 2},
		{ban: New("eve", "first", time.Hour), attempts: 2},
		{ban: New("eve", "second", time.Hour), attempts: 1, bans: true, inForce: "second"},
		{ban: New("eve", "third", time.Hour), attempts: 9, inForce: "second"},
	}
	for i, strike := range strikes {
		banned := must(Strike(ctx, s, strike.ban, strike.attempts, threshold))
		var reason string
		if ban := must(Find(ctx, s, "eve")); ban != nil {
			reason = ban.Reason
		}
		if banned != strike.bans || reason != strike.inForce {
			t.Errorf("strike %d gives %v, and the ban %q", i+1, banned, reason)
		}
	}
}
