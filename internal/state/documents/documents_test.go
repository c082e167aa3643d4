package documents_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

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

func TestTheStoredForm(t *testing.T) {
	if text := must(documents.Encode(new(7))); string(text) != `{"version":1,"value":7}` {
		t.Errorf("%s", text)
	}
	refused := map[string]string{
		`{"version":2,"value":"not a number"}`: "a newer mayfly wrote it",
		`{"version":1,"value":"not a number"}`: "is damaged",
		`{"version":1,"value":7`:               "is damaged",
		`{"version":1}`:                        "lacks its version or its value",
		`{"value":7}`:                          "lacks its version or its value",
	}
	for text, want := range refused {
		_, err := documents.Decode[int](store.Document{Key: "k", Value: []byte(text)})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestPutLoadAndDelete(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	for i, key := range []string{"a/2", "a/1", "a/3", "b/1"} {
		must(0, documents.Put(ctx, s, store.Files, key, &i))
	}
	must(0, documents.Delete(ctx, s, store.Files, "a/3"))
	must(0, documents.Delete(ctx, s, store.Files, "never there"))

	if got := must(documents.LoadAll[int](ctx, s, store.Files, "a/")); !slices.Equal(got, []int{1, 0}) {
		t.Error(got)
	}
	if got := must(documents.Load[int](ctx, s, store.Files, "a/3")); got != nil {
		t.Errorf("a deleted document has %d", *got)
	}
}

func TestUpdateStartsAgainAfterAnotherWrite(t *testing.T) {
	ctx := t.Context()
	s := teststore.Open(t)
	must(0, documents.Update(ctx, s, store.Bans, "k", func(old *int) (*int, error) {
		if old == nil {
			must(0, documents.Put(ctx, s, store.Bans, "k", new(10)))
			return new(1), nil
		}
		return new(*old + 1), nil
	}))

	errRefused := errors.New("refused")
	err := documents.Update(ctx, s, store.Bans, "k", func(*int) (*int, error) { return new(0), errRefused })
	if got := must(documents.Load[int](ctx, s, store.Bans, "k")); *got != 11 || !errors.Is(err, errRefused) {
		t.Errorf("it has %d, after %v", *got, err)
	}
}
