package storetest

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

func testSwap(t *testing.T, a, b store.Store) {
	ctx := t.Context()
	keys := []string{"p/ '\"; %_*>.", "p/é", "q"}
	for _, key := range keys {
		noError(t, a.Swap(ctx, store.Bans, store.Document{Key: key, Value: []byte("1")}))
	}
	listed, err := b.List(ctx, store.Bans, "p/")
	noError(t, err)
	if len(listed) != 2 || listed[0].Key != keys[0] || string(listed[1].Value) != "1" {
		t.Fatalf("the list is %+v", listed)
	}

	old := listed[0]
	noError(t, b.Swap(ctx, store.Bans, store.Document{Key: old.Key, Revision: old.Revision}))
	removed, err := a.Get(ctx, store.Bans, old.Key)
	if err != nil || removed.Value != nil || removed.Revision != 0 {
		t.Errorf("after its removal, the document is %+v, %v", removed, err)
	}

	noError(t, a.Swap(ctx, store.Bans, store.Document{Key: old.Key, Value: []byte("2")}))
	stale := map[string]store.Document{
		"replacing an old revision": old,
		"creating what exists":      {Key: old.Key, Value: []byte("3")},
		"removing an old revision":  {Key: old.Key, Revision: old.Revision},
		"removing with no revision": {Key: old.Key},
		"replacing what is absent":  {Key: "absent", Value: []byte("3"), Revision: old.Revision},
	}
	for name, document := range stale {
		if err := b.Swap(ctx, store.Bans, document); !errors.Is(err, store.ErrConflict) {
			t.Errorf("%s: got %v, want a conflict", name, err)
		}
	}
}

// testKeys tries keys that could mean something to a database or a message bus.
func testKeys(t *testing.T, a, b store.Store) {
	ctx := t.Context()
	keys := []string{
		"", "*", ">", ".", "..", "/", "a", "a/", "a//", "a/*", "a/>", "a.b", "a/b", "a/b/c/d/e/f", "a/b/c/d/e/g",
		"a\nb", "a b\r\nPUB x 0", "ab", "A", "=", "%", "_", "pulse", "日本/語", strings.Repeat("/", 600),
	}
	slices.Sort(keys)
	for _, key := range keys {
		noError(t, a.Swap(ctx, store.Files, store.Document{Key: key, Value: []byte(strconv.Quote(key))}))
	}

	for _, key := range keys {
		document, err := b.Get(ctx, store.Files, key)
		if err != nil || string(document.Value) != strconv.Quote(key) {
			t.Errorf("%q has %s, %v", key, document.Value, err)
		}
	}

	hasKey := func(document store.Document, key string) bool { return document.Key == key }
	for _, prefix := range keys {
		want := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !strings.HasPrefix(key, prefix) })
		listed, err := b.List(ctx, store.Files, prefix)
		if err != nil || !slices.EqualFunc(listed, want, hasKey) {
			t.Errorf("%q lists %d of %d: %v", prefix, len(listed), len(want), err)
		}
	}

	document, err := b.Get(ctx, store.Files, strings.Repeat("long", 8000))
	if err != nil || document.Value != nil {
		t.Errorf("a very long key has %s, %v", document.Value, err)
	}
}

func testConcurrentUpdates(t *testing.T, a, b store.Store) {
	increment := func(n *int) (*int, error) {
		if n == nil {
			return new(1), nil
		}
		return new(*n + 1), nil
	}
	var writers sync.WaitGroup
	for _, s := range []store.Store{a, b, a, b} {
		writers.Go(func() {
			for range 20 {
				if err := documents.Update(t.Context(), s, store.Bans, "count", increment); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()

	count, err := documents.Load[int](t.Context(), a, store.Bans, "count")
	noError(t, err)
	if count == nil {
		t.Fatal("the count is missing")
	}
	if *count != 80 {
		t.Errorf("80 updates gave a count of %d", *count)
	}
}
