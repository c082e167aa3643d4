// Package storetest is the suite that every store must pass.
package storetest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/store"
)

// Run tests two handles on one empty store, as two processes would have.
func Run(t *testing.T, a, b store.Store) {
	t.Run("documents", func(t *testing.T) { documents(t, a, b) })
	t.Run("no update is lost", func(t *testing.T) { updates(t, a, b) })
	t.Run("blobs", func(t *testing.T) { blobs(t, a, b) })
	t.Run("audit", func(t *testing.T) { audit(t, a, b) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func documents(t *testing.T, a, b store.Store) {
	ctx := t.Context()
	keys := []string{"p/ '\"; %_*>.", "p/é", "q"}
	for _, key := range keys {
		check(t, a.Swap(ctx, store.Bans, store.Document{Key: key, Value: []byte("1")}))
	}
	listed, err := b.List(ctx, store.Bans, "p/")
	if check(t, err); len(listed) != 2 || listed[0].Key != keys[0] || string(listed[1].Value) != "1" {
		t.Fatalf("%+v", listed)
	}
	old := listed[0]
	check(t, b.Swap(ctx, store.Bans, store.Document{Key: old.Key, Revision: old.Revision}))
	if gone, err := a.Get(ctx, store.Bans, old.Key); err != nil || gone.Value != nil || gone.Revision != 0 {
		t.Errorf("%+v, %v", gone, err)
	}
	check(t, a.Swap(ctx, store.Bans, store.Document{Key: old.Key, Value: []byte("2")}))
	for _, stale := range []store.Document{old, {Key: old.Key, Value: []byte("3")}, {Key: old.Key, Revision: old.Revision}} {
		if err := b.Swap(ctx, store.Bans, stale); !errors.Is(err, store.ErrConflict) {
			t.Errorf("%+v: %v", stale, err)
		}
	}
}

func updates(t *testing.T, a, b store.Store) {
	var writers sync.WaitGroup
	for _, s := range []store.Store{a, b, a, b} {
		writers.Go(func() {
			for range 20 {
				err := store.Update(t.Context(), s, store.Bans, "count", func(n *int) (*int, error) {
					if n == nil {
						return new(1), nil
					}
					return new(*n + 1), nil
				})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if n, err := store.Load[int](t.Context(), a, store.Bans, "count"); err != nil || *n != 80 {
		t.Errorf("%v, %v", *n, err)
	}
}

func audit(t *testing.T, a, b store.Store) {
	const count = 1200
	for i := range count {
		check(t, []store.Store{a, b}[i%2].Append(t.Context(), store.Record{ID: fmt.Sprint(i), Time: time.Now(), User: fmt.Sprint("app/", i%3)}))
	}
	for filter, want := range map[store.Filter]int{{}: count, {User: "app"}: count, {User: "app/0"}: count / 3, {Since: time.Now().Add(time.Hour)}: 0} {
		got := 0
		for record, err := range a.Records(t.Context(), filter) {
			if check(t, err); record.ID != fmt.Sprint(got*count/max(want, 1)) {
				t.Fatalf("record %d is %+v", got, record)
			}
			got++
		}
		if got != want {
			t.Errorf("%+v picks %d, want %d", filter, got, want)
		}
	}
}

func blobs(t *testing.T, a, b store.Store) {
	ctx, content := t.Context(), strings.Repeat("more than a message ", 200_000)
	_, err := a.PutBlob(ctx, "x-whole", strings.NewReader(content))
	check(t, err)
	if _, err := a.PutBlob(ctx, "x-broken", io.MultiReader(strings.NewReader(content), iotest.ErrReader(io.ErrUnexpectedEOF))); err == nil {
		t.Error("a broken blob was taken")
	}
	if listed, err := b.Blobs(ctx, "x-"); err != nil || len(listed) != 1 || listed[0].Size != int64(len(content)) {
		t.Errorf("%+v, %v", listed, err)
	}
	path, err := b.Blob(ctx, "x-whole")
	check(t, err)
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("%d bytes, %v", len(got), err)
	}
	check(t, errors.Join(b.DeleteBlob(ctx, "x-whole"), b.DeleteBlob(ctx, "x-whole")))
	if _, err := a.Blob(ctx, "x-whole"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}
