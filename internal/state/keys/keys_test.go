package keys

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
	"github.com/mayfly-sandbox/mayfly/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAKeysLife(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	secret := NewSecret()
	key := must(Add(ctx, s, secret, Key{User: "app", Rate: 5}))
	if found := must(Find(ctx, s, secret)); found == nil || *found != key {
		t.Errorf("it finds %+v", found)
	}
	if found := must(Find(ctx, s, secret+"x")); found != nil {
		t.Errorf("another secret finds %+v", found)
	}
	document := must(s.List(ctx, store.Keys, ""))[0]
	if stored := document.Key + string(document.Value); strings.Contains(stored, secret) {
		t.Errorf("the store has the secret: %s", stored)
	}

	must(0, Revoke(ctx, s, key.ID))
	if found := must(Find(ctx, s, secret)); found != nil {
		t.Error("a revoked key works")
	}
	if _, err := Add(ctx, s, secret, Key{User: "app"}); !errors.Is(err, ErrInvalid) {
		t.Errorf("adding a revoked secret again: %v", err)
	}
	if all := must(List(ctx, s)); len(all) != 1 || all[0].Revoked.IsZero() {
		t.Errorf("the list has %+v", all)
	}

	must(0, Remove(ctx, s, key.ID))
	for _, err := range []error{Revoke(ctx, s, key.ID), Remove(ctx, s, key.ID)} {
		if !errors.Is(err, ErrNotFound) {
			t.Errorf("once it is removed: %v", err)
		}
	}
}

func TestBadKeysAreRefused(t *testing.T) {
	s := teststore.Open(t)
	for _, secret := range []string{"short", "has a space", "not-ASCII-é", strings.Repeat("a", maxSecretLength+1)} {
		if _, err := Add(t.Context(), s, secret, Key{User: "app"}); !errors.Is(err, ErrInvalid) {
			t.Errorf("%.20q: %v", secret, err)
		}
	}
	bad := []Key{
		{},
		{User: "app", Rate: -1},
		{User: "app", Rate: math.NaN()},
		{User: "app", Rate: math.Inf(1)},
		{User: "app", Concurrency: -1},
	}
	for _, key := range bad {
		if _, err := Add(t.Context(), s, NewSecret(), key); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v: %v", key, err)
		}
	}
}
