package backup

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestABackupIsTheWholeStore(t *testing.T) {
	ctx := t.Context()
	s, dir := filledStore(t, "first")
	check(s.Swap(ctx, "a later bucket", store.Document{Key: "k", Value: []byte(`{"a later field": 1}`)}))
	before := namesIn(dir)
	file := filepath.Join(t.TempDir(), "a?b#c")
	saved := must(Save(ctx, dir, file, false))

	want := Info{Created: saved.Created, Bytes: saved.Bytes}
	want.Records, want.Keys, want.Bans, want.Uploads, want.Notebooks, want.Kernels = 1, 1, 1, 1, 1, 1
	if !reflect.DeepEqual(saved, want) || time.Since(saved.Created) > time.Hour || saved.Bytes == 0 {
		t.Errorf("saved %+v", saved)
	}
	if mode := must(os.Stat(file)).Mode(); mode != 0o600 {
		t.Errorf("the backup has the mode %v", mode)
	}
	if namesIn(dir) != before || namesIn(filepath.Dir(file)) != "a?b#c" {
		t.Errorf("something was left among %s and %s", namesIn(dir), namesIn(filepath.Dir(file)))
	}

	target := filepath.Join(t.TempDir(), "new?", "store")
	restored, keptIn, err := Restore(ctx, file, target, false)
	check(err)
	if !reflect.DeepEqual(restored, want) || !reflect.DeepEqual(must(Check(ctx, file)), want) || keptIn != "" {
		t.Errorf("restored %+v, and kept %q", restored, keptIn)
	}
	for name, want := range map[string]fs.FileMode{".": 0o700, "mayfly.db": 0o600, "blobs": 0o700} {
		if mode := must(os.Stat(filepath.Join(target, name))).Mode().Perm(); mode != want {
			t.Errorf("%s has the mode %v", name, mode)
		}
	}
	expectContent(t, target, contentOf(t, s))
	later := must(openStore(t, target).Get(ctx, "a later bucket", "k"))
	if string(later.Value) != `{"a later field": 1}` {
		t.Errorf("what this version does not know became %q", later.Value)
	}
}

func TestTarUnpacksABackupToAStore(t *testing.T) {
	if _, err := exec.LookPath("sha256sum"); err != nil {
		t.Skip(err)
	}
	file, content := savedStore(t, "first")
	command := exec.CommandContext(t.Context(), "sh", "-c", `tar -xzf "$0" && sha256sum --check SHA256SUMS`, file)
	command.Dir = t.TempDir()
	if said, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	expectContent(t, command.Dir, content)
}

func TestABackupReplacesNothingUnasked(t *testing.T) {
	ctx := t.Context()
	_, dir := filledStore(t, "first")
	folder := t.TempDir()
	t.Chdir(folder)
	check(os.WriteFile("taken", []byte("precious"), 0o644))
	check(os.Symlink("nowhere", "dangling"))
	check(os.Symlink(filepath.Join(dir, "blobs"), "inside"))
	before := filesIn(folder)

	_, err := Save(ctx, dir, "taken", false)
	expectError(t, err, fs.ErrExist, "taken")
	for file, cause := range map[string]string{
		"dangling":                      "not an ordinary file",
		folder:                          "not an ordinary file",
		"":                              "not an ordinary file",
		"missing/backup":                "cannot be written",
		filepath.Join(dir, "mayfly.db"): "inside the store",
		"inside/backup":                 "inside the store",
		"inside/../backup":              "inside the store",
	} {
		_, err := Save(ctx, dir, file, true)
		expectError(t, err, ErrRefused, cause)
	}
	_, err = Save(ctx, filepath.Join(folder, "mistyped"), "backup", false)
	expectError(t, err, ErrRefused, "there is no store")
	_, err = Save(ctx, "", "backup", false)
	expectError(t, err, ErrRefused, "only in memory")
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err = Save(cancelled, dir, "taken", true)
	expectError(t, err, context.Canceled, "")
	if !maps.Equal(filesIn(folder), before) {
		t.Errorf("the folder now has %s", namesIn(folder))
	}

	// Someone takes the name while the backup is being made.
	out := must(newOutput("raced", false))
	defer out.work.remove()
	check(os.WriteFile("raced", nil, 0o600))
	_, err = save(ctx, dir, out, time.Now())
	expectError(t, err, fs.ErrExist, "raced")

	must(Save(ctx, dir, "taken", true))
	must(Check(ctx, "taken"))
}

func TestAStoresOwnFaultsAreNamed(t *testing.T) {
	s, dir := filledStore(t, "first")
	writeNote(t, s, "second")
	for _, blob := range must(s.Blobs(t.Context(), "")) {
		if blob.Size == int64(len("first")) {
			check(s.DeleteBlob(t.Context(), blob.Name))
		}
	}
	file := filepath.Join(t.TempDir(), "backup")
	saved := must(Save(t.Context(), dir, file, false))
	faults := strings.Join(must(Check(t.Context(), file)).Faults, "\n")
	upload, step := `"ana"'s upload "a.csv"`, `step 1 of "ana"'s notebook "n"`
	if len(saved.Faults) != 2 || !strings.Contains(faults, upload) || !strings.Contains(faults, step) {
		t.Errorf("the faults are %s", faults)
	}
}

func TestANewerStoreIsNotSaved(t *testing.T) {
	_, dir := filledStore(t, "first")
	plain := filepath.Join(t.TempDir(), "plain")
	check(os.Symlink(dir, plain))
	db := must(sql.Open("sqlite", filepath.Join(plain, sqlite.DatabaseFile)))
	must(db.ExecContext(t.Context(), "PRAGMA user_version = 99"))
	check(db.Close())

	folder := t.TempDir()
	_, err := Save(t.Context(), dir, filepath.Join(folder, "backup"), false)
	if err == nil || !strings.Contains(err.Error(), "version 99, from a newer mayfly") || namesIn(folder) != "" {
		t.Errorf("%v, with %q left", err, namesIn(folder))
	}
}

func TestARestoreLosesNothing(t *testing.T) {
	ctx := t.Context()
	file, saved := savedStore(t, "first")
	s, dir := filledStore(t, "second")
	current := contentOf(t, s)

	_, _, err := Restore(ctx, file, dir, true)
	expectError(t, err, sqlite.ErrInUse, "stop the server")
	check(s.Close())
	_, _, err = Restore(ctx, file, dir, false)
	expectError(t, err, sqlite.ErrNotEmpty, dir)
	expectContent(t, dir, current)

	// A server starts while the backup is being checked.
	s = openStore(t, dir)
	_, err = sqlite.Install(ctx, dir, t.TempDir(), true)
	expectError(t, err, sqlite.ErrInUse, "")
	check(s.Close())

	check(os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o600))
	_, keptIn, err := Restore(ctx, file, dir, true)
	check(err)
	expectContent(t, dir, saved)
	expectContent(t, keptIn, current)
	if got := namesIn(dir); got != "blobs mayfly.db notes.txt open.lock "+filepath.Base(keptIn) {
		t.Errorf("the store's folder has %s", got)
	}
}

func TestARestoreOverWhatIsLeftOfAStore(t *testing.T) {
	file, saved := savedStore(t, "first")
	restoreOver := func(t *testing.T, dir string) (keptIn string) {
		_, _, err := Restore(t.Context(), file, dir, false)
		expectError(t, err, sqlite.ErrNotEmpty, "")
		_, keptIn, err = Restore(t.Context(), file, dir, true)
		check(err)
		expectContent(t, dir, saved)
		return keptIn
	}
	// A copy of an open store's folder is what a killed server leaves, with its last writes only in the log.
	killed := func(t *testing.T) (dir string, content map[string]string) {
		s, live := filledStore(t, "second")
		dir = t.TempDir()
		check(os.CopyFS(dir, os.DirFS(live)))
		return dir, contentOf(t, s)
	}

	t.Run("killed", func(t *testing.T) {
		dir, content := killed(t)
		expectContent(t, restoreOver(t, dir), content)
	})
	t.Run("only a log", func(t *testing.T) {
		dir, _ := killed(t)
		check(errors.Join(os.Remove(filepath.Join(dir, "mayfly.db")), os.RemoveAll(filepath.Join(dir, "blobs"))))
		must(os.Stat(filepath.Join(restoreOver(t, dir), "mayfly.db-wal")))
	})
	t.Run("only blobs", func(t *testing.T) {
		dir, _ := killed(t)
		check(errors.Join(os.Remove(filepath.Join(dir, "mayfly.db")), os.Remove(filepath.Join(dir, "mayfly.db-wal"))))
		restoreOver(t, dir)
	})
	t.Run("damaged", func(t *testing.T) {
		dir := t.TempDir()
		rubble := strings.Repeat("rubble", 1000)
		check(os.WriteFile(filepath.Join(dir, "mayfly.db"), []byte(rubble), 0o600))
		if kept := must(os.ReadFile(filepath.Join(restoreOver(t, dir), "mayfly.db"))); string(kept) != rubble {
			t.Errorf("kept %.20q", kept)
		}
	})
	t.Run("never used", func(t *testing.T) {
		dir := t.TempDir()
		check(openStore(t, dir).Close())
		if _, keptIn, err := Restore(t.Context(), file, dir, false); err != nil || keptIn != "" {
			t.Errorf("kept %q, %v", keptIn, err)
		}
		expectContent(t, dir, saved)
	})
}

func TestRootIsRefusedAnotherUsersStore(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("it needs root")
	}
	file, _ := savedStore(t, "first")
	_, dir := filledStore(t, "second")
	check(os.Chown(filepath.Join(dir, sqlite.DatabaseFile), 12345, 12345))
	_, err := Save(t.Context(), dir, file, true)
	expectError(t, err, ErrRefused, "ID 12345")

	empty := t.TempDir()
	check(os.Chown(empty, 12345, 12345))
	_, _, err = Restore(t.Context(), file, empty, false)
	expectError(t, err, ErrRefused, "ID 12345")
}

func TestOnlyAbandonedScratchesAreRemoved(t *testing.T) {
	parent := t.TempDir()
	busy, abandoned, starting := must(newScratch(parent)), must(newScratch(parent)), must(newScratch(parent))
	defer busy.remove()
	check(errors.Join(abandoned.lock.Close(), starting.lock.Close()))
	for _, s := range []*scratch{busy, abandoned} {
		check(os.Chtimes(filepath.Join(s.path, scratchLock), time.Time{}, time.Now().Add(-time.Hour)))
	}
	must(newScratch(parent)).remove()
	for s, stays := range map[*scratch]bool{busy: true, starting: true, abandoned: false} {
		if _, err := os.Stat(s.path); (err == nil) != stays {
			t.Errorf("want it to stay: %v, got %v", stays, err)
		}
	}
}
