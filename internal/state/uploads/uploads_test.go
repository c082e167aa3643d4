package uploads

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
)

const unknownSize = -1

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newIntake(t *testing.T) *Intake {
	s := teststore.Open(t)
	return &Intake{Store: s, Retention: time.Hour, FileBytes: 10, QuotaBytes: 15, QuotaFiles: 2}
}

// add stores a file in the account "app".
func add(t *testing.T, in *Intake, user, content string) (*Upload, error) {
	return in.Add(t.Context(), "app", user, "a.csv", unknownSize, strings.NewReader(content))
}

func countBlobs(t *testing.T, in *Intake) int { return len(must(in.Store.Blobs(t.Context(), ""))) }

func TestOnlyItsUserCanUseAFile(t *testing.T) {
	ctx := t.Context()
	in := newIntake(t)
	upload := must(add(t, in, "app/ana", "content"))
	if upload.Size != 7 || upload.SHA256 != digest.Text("content") {
		t.Errorf("%+v", upload)
	}

	for _, user := range []string{"app", "app/eve"} {
		for _, id := range []string{upload.ID, "ana/" + upload.ID} {
			if _, err := Stat(ctx, in.Store, user, id); !errors.Is(err, ErrNotFound) {
				t.Errorf("%s finds %s: %v", user, id, err)
			}
		}
	}
	if files := must(List(ctx, in.Store, "app")); len(files) > 0 {
		t.Errorf("the user above lists %+v", files)
	}

	_, content, err := Open(ctx, in.Store, "app/ana", upload.ID)
	defer must(content, err).Close()
	must(0, Delete(ctx, in.Store, "app/ana", upload.ID))
	if text := must(io.ReadAll(content)); string(text) != "content" || countBlobs(t, in) > 0 {
		t.Errorf("once it is deleted, its reader gets %q, and %d blobs are left", text, countBlobs(t, in))
	}
}

func TestAFileThatIsRefusedLeavesNothing(t *testing.T) {
	in := newIntake(t)
	refused := func(content, setting string) {
		t.Helper()
		before := countBlobs(t, in)
		_, err := add(t, in, "app/eve", content)
		limit, ok := errors.AsType[*LimitError](err)
		if !ok || limit.Setting != setting || countBlobs(t, in) != before {
			t.Errorf("%s: %v, with %d blobs", setting, err, countBlobs(t, in))
		}
	}
	refused("12345678901", "limits.input_bytes")
	must(add(t, in, "app/ana", "1234567890"))
	refused("123456", "uploads.quota_bytes")

	broken := io.MultiReader(strings.NewReader("12345"), iotest.ErrReader(io.ErrUnexpectedEOF))
	_, err := in.Add(t.Context(), "app", "app", "a.csv", unknownSize, broken)
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Error(err)
	}
	must(add(t, in, "app", "12345"))
	refused("", "uploads.quota_files")
}

func TestBadNames(t *testing.T) {
	in := newIntake(t)
	for _, name := range []string{"", ".", "../a", "/a", "a//b", "a\n", strings.Repeat("a", maxNamePartBytes+1)} {
		if _, err := in.Add(t.Context(), "app", "app", name, 0, strings.NewReader("")); !errors.Is(err, ErrName) {
			t.Errorf("%.20q: %v", name, err)
		}
	}
}

func TestSweep(t *testing.T) {
	ctx := t.Context()
	in := newIntake(t)
	kept := must(add(t, in, "app", "kept"))
	in.Retention = 0
	expired := must(add(t, in, "app", "expired"))
	if _, err := Stat(ctx, in.Store, "app", expired.ID); !errors.Is(err, ErrNotFound) {
		t.Errorf("an expired file: %v", err)
	}
	must(in.Store.PutBlob(ctx, "file-arriving", strings.NewReader("")))
	must(in.Store.PutBlob(ctx, "file-orphan", strings.NewReader("")))
	for _, name := range []string{"file-orphan", kept.ID} {
		must(0, os.Chtimes(must(in.Store.Blob(ctx, name)), time.Time{}, time.Now().Add(-2*orphanAge)))
	}

	must(0, Sweep(ctx, in.Store))
	stays := map[string]bool{kept.ID: true, "file-arriving": true, expired.ID: false, "file-orphan": false}
	for name, want := range stays {
		if _, err := in.Store.Blob(ctx, name); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
