package storetest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mayfly-sandbox/mayfly/store"
)

func readBlob(t *testing.T, s store.Store, name string) string {
	t.Helper()
	path, err := s.Blob(t.Context(), name)
	noError(t, err)
	content, err := os.ReadFile(path)
	noError(t, err)
	return string(content)
}

func testBlobs(t *testing.T, a, b store.Store) {
	ctx := t.Context()
	content := strings.Repeat("more than a message ", 200_000)
	_, err := a.PutBlob(ctx, "x-whole", strings.NewReader(content))
	noError(t, err)

	broken := io.MultiReader(strings.NewReader(content), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := a.PutBlob(ctx, "x-broken", broken); err == nil {
		t.Error("a broken blob was taken")
	}

	listed, err := b.Blobs(ctx, "x-")
	if err != nil || len(listed) != 1 || listed[0].Size != int64(len(content)) {
		t.Errorf("the list is %+v, %v", listed, err)
	}
	if got := readBlob(t, b, "x-whole"); got != content {
		t.Errorf("the content has changed, and is %d bytes", len(got))
	}

	noError(t, b.DeleteBlob(ctx, "x-whole"))
	noError(t, b.DeleteBlob(ctx, "x-whole"))
	if _, err := a.Blob(ctx, "x-whole"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after its deletion: %v", err)
	}
}

func testEmptyBlob(t *testing.T, a, b store.Store) {
	for _, s := range []store.Store{a, b} {
		_, err := s.PutBlob(t.Context(), "empty", strings.NewReader(""))
		noError(t, err)
	}
	if got := readBlob(t, b, "empty"); got != "" {
		t.Errorf("it has %q", got)
	}
}
