package notebook

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/store"
)

var testLimits = Limits{Bytes: 64 << 20, Files: 10, Count: 2, Steps: 5, Definitions: true}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// begin starts a step of the notebook "n", and gets as far as a guest that has restored its variables.
func begin(t testing.TB, notebooks *Store) *Step {
	t.Helper()
	step, err := notebooks.Begin(t.Context(), "ana", "n", nil)
	must(t, err)
	step.Prepare(nil, func(string) bool { return false }, 1<<30)
	_, err = step.Restore()
	must(t, err)
	return step
}

// finish commits a step, and returns the names of what it left behind.
func finish(t testing.TB, step *Step, report Report, files ...Content) string {
	t.Helper()
	defer step.End()
	step.Save(report)
	losses, err := step.Commit(t.Context(), newID(), "success", files)
	must(t, err)
	var names []string
	for _, loss := range losses {
		names = append(names, loss.Name)
	}
	return strings.Join(names, " ")
}

func takeStep(t testing.TB, notebooks *Store, report Report, files ...Content) string {
	t.Helper()
	return finish(t, begin(t, notebooks), report, files...)
}

// stored reads the latest state as another process would, with nothing in memory.
func stored(t testing.TB, s store.Store) State {
	t.Helper()
	_, state, err := NewStore(s, testLimits).Read(t.Context(), "ana", "n")
	must(t, err)
	return state
}

func sendPart(t testing.TB, step *Step, content string) (hash string) {
	t.Helper()
	must(t, step.AppendPart([]byte(content)))
	return step.FinishPart()
}

func dataGroup(name, data string) ReportedGroup {
	return ReportedGroup{Types: map[string]string{name: "str"}, Data: data}
}

func definition(source string) Variable { return Variable{Kind: Definition, Source: source} }

func input(name, content string) Content {
	file := File{Hash: digest.Text(content), Size: int64(len(content))}
	return Content{File: file, Name: name, Data: strings.NewReader(content)}
}

func output(name, content string) Content {
	written := input(name, content)
	written.Written = true
	return written
}

// A meteredStore counts the bytes of documents and blobs that pass to and from a store.
type meteredStore struct {
	store.Store
	bytes int64
}

func (m *meteredStore) Get(ctx context.Context, bucket store.Bucket, key string) (store.Document, error) {
	document, err := m.Store.Get(ctx, bucket, key)
	m.bytes += int64(len(document.Value))
	return document, err
}

func (m *meteredStore) List(ctx context.Context, bucket store.Bucket, prefix string) ([]store.Document, error) {
	listed, err := m.Store.List(ctx, bucket, prefix)
	for _, document := range listed {
		m.bytes += int64(len(document.Value))
	}
	return listed, err
}

func (m *meteredStore) Swap(ctx context.Context, bucket store.Bucket, document store.Document) error {
	m.bytes += int64(len(document.Value))
	return m.Store.Swap(ctx, bucket, document)
}

func (m *meteredStore) PutBlob(ctx context.Context, name string, content io.Reader) (int64, error) {
	size, err := m.Store.PutBlob(ctx, name, content)
	m.bytes += size
	return size, err
}

func (m *meteredStore) Blob(ctx context.Context, name string) (string, error) {
	blobs, _ := m.Blobs(ctx, name)
	for _, blob := range blobs {
		m.bytes += blob.Size
	}
	return m.Store.Blob(ctx, name)
}
