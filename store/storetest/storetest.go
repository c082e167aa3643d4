// Package storetest is the suite that every store must pass.
package storetest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Run tests two handles on one empty store, as two processes would have.
func Run(t *testing.T, a, b store.Store) {
	t.Run("documents", func(t *testing.T) { swaps(t, a, b) })
	t.Run("keys are only text", func(t *testing.T) { keys(t, a, b) })
	t.Run("no update is lost", func(t *testing.T) { updates(t, a, b) })
	t.Run("blobs", func(t *testing.T) { blobs(t, a, b) })
	t.Run("audit", func(t *testing.T) { audit(t, a, b) })
	t.Run("a record may be large", func(t *testing.T) { largeRecord(t, a, b) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func swaps(t *testing.T, a, b store.Store) {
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

// keys tries those that could mean something to a database or a message bus.
func keys(t *testing.T, a, b store.Store) {
	all := []string{
		"", "*", ">", ".", "..", "/", "a", "a/", "a//", "a/*", "a/>", "a.b", "a/b", "a/b/c/d/e/f", "a/b/c/d/e/g", "a\nb", "a b\r\nPUB x 0",
		"ab", "A", "=", "%", "_", "pulse", "日本/語", strings.Repeat("/", 600),
	}
	slices.Sort(all)
	for _, key := range all {
		check(t, a.Swap(t.Context(), store.Files, store.Document{Key: key, Value: []byte(strconv.Quote(key))}))
	}
	for _, prefix := range all {
		if d, err := b.Get(t.Context(), store.Files, prefix); err != nil || string(d.Value) != strconv.Quote(prefix) {
			t.Errorf("%q has %s, %v", prefix, d.Value, err)
		}
		listed, err := b.List(t.Context(), store.Files, prefix)
		want := slices.DeleteFunc(slices.Clone(all), func(key string) bool { return !strings.HasPrefix(key, prefix) })
		if err != nil || !slices.EqualFunc(listed, want, func(d store.Document, key string) bool { return d.Key == key }) {
			t.Errorf("%q lists %d of %d: %v", prefix, len(listed), len(want), err)
		}
	}
	if d, err := b.Get(t.Context(), store.Files, strings.Repeat("long", 8000)); err != nil || d.Value != nil {
		t.Errorf("%s, %v", d.Value, err)
	}
}

func largeRecord(t *testing.T, a, b store.Store) {
	code := strings.Repeat("# more than a message\n", 100_000)
	check(t, a.Append(t.Context(), store.Record{ID: "large", Time: time.Now(), Code: code}))
	var found []string
	for record, err := range b.Records(t.Context(), store.Filter{ID: "large", Since: time.Now().Add(-time.Hour)}) {
		check(t, err)
		found = append(found, record.Code)
	}
	if !slices.Equal(found, []string{code}) {
		t.Errorf("there are %d, or it has changed", len(found))
	}
}

func updates(t *testing.T, a, b store.Store) {
	var writers sync.WaitGroup
	for _, s := range []store.Store{a, b, a, b} {
		writers.Go(func() {
			for range 20 {
				err := documents.Update(t.Context(), s, store.Bans, "count", func(n *int) (*int, error) {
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
	if n, err := documents.Load[int](t.Context(), a, store.Bans, "count"); err != nil || *n != 80 {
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
	for _, s := range []store.Store{a, b} { // the second finds it there
		_, err = s.PutBlob(ctx, "empty", strings.NewReader(""))
		check(t, err)
	}
	path, err = b.Blob(ctx, "empty")
	if got, read := os.ReadFile(path); err != nil || read != nil || len(got) > 0 {
		t.Errorf("%q, %v, %v", got, err, read)
	}
	check(t, errors.Join(b.DeleteBlob(ctx, "x-whole"), b.DeleteBlob(ctx, "x-whole")))
	if _, err := a.Blob(ctx, "x-whole"); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}
