package keys

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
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
	if found := must(Find(ctx, s, secret)); !reflect.DeepEqual(*found, key) {
		t.Errorf("it finds %+v", found)
	}
	if found, err := Find(ctx, s, secret+"x"); !errors.Is(err, ErrNotFound) {
		t.Errorf("another secret finds %+v", found)
	}
	document := must(s.List(ctx, store.Keys, ""))[0]
	if stored := document.Key + string(document.Value); strings.Contains(stored, secret) {
		t.Errorf("the store has the secret: %s", stored)
	}

	must(0, Revoke(ctx, s, key.ID))
	if _, err := Find(ctx, s, secret); !errors.Is(err, ErrNotFound) {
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
		{User: "app", Scopes: []string{}},
		{User: "app", Scopes: []string{ScopeRun, "admin"}},
		{User: "app", Timeout: -time.Second},
		{User: "app", Timeout: 30},
		{User: "app", Memory: 512},
		{User: "app", Expires: time.Now().Add(-time.Second)},
	}
	for _, key := range bad {
		if _, err := Add(t.Context(), s, NewSecret(), key); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v: %v", key, err)
		}
	}
}

func TestAKeyIsNotFoundOnceItHasExpired(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	secret := NewSecret()
	key := must(Add(ctx, s, secret, Key{User: "app", Expires: time.Now().Add(time.Hour)}))
	var index Index
	must(index.Find(ctx, s, key.ID))

	key.Expires = time.Now()
	must(0, documents.Put(ctx, s, store.Keys, digest.Text(secret), &key))
	_, bySecret := Find(ctx, s, secret)
	_, byID := index.Find(ctx, s, key.ID)
	for _, err := range []error{bySecret, byID} {
		if !errors.Is(err, ErrExpired) || !errors.Is(err, ErrNotFound) {
			t.Error(err)
		}
	}
	if all := must(List(ctx, s)); len(all) != 1 {
		t.Errorf("the list has %+v", all)
	}
}

// A firstKey is read as the first release reads a key: it ignores fields that it does not know.
type firstKey struct {
	User string `json:"user"`
}

func TestTheFirstReleaseRefusesAKeyWhoseLimitsItWouldIgnore(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	for _, limited := range []Key{
		{User: "app", Scopes: []string{ScopeMetrics}},
		{User: "app", Timeout: time.Second},
		{User: "app", Memory: 64 << 20},
		{User: "app", Expires: time.Now().Add(time.Hour)},
	} {
		secret := NewSecret()
		key := must(Add(ctx, s, secret, limited))
		_, err := documents.Load[firstKey](ctx, s, store.Keys, digest.Text(secret))
		if err == nil || !strings.Contains(err.Error(), "newer mayfly") {
			t.Errorf("%+v: %v", limited, err)
		}
		if found := must(Find(ctx, s, secret)); !reflect.DeepEqual(*found, key) {
			t.Errorf("%+v is found as %+v", key, found)
		}
		must(0, Revoke(ctx, s, key.ID))
		must(0, Remove(ctx, s, key.ID))
	}

	must(Add(ctx, s, NewSecret(), Key{User: "app", EndUsers: true, Metrics: true, Rate: 5, Concurrency: 2}))
	if all, err := documents.LoadAll[firstKey](ctx, s, store.Keys, ""); len(all) != 1 {
		t.Errorf("a key with nothing new is read as %v, %v", all, err)
	}

	later := store.Document{Key: digest.Text("a-later-key"), Value: []byte(`{"version": 3, "value": {"user": "app"}}`)}
	must(0, s.Swap(ctx, store.Keys, later))
	if key, err := Find(ctx, s, "a-later-key"); err == nil {
		t.Errorf("a key of a later version is read as %+v", key)
	}
}
