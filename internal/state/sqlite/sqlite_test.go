package sqlite

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/store"
	"github.com/mayfly-sandbox/mayfly/store/storetest"
)

func open(t *testing.T, dir string, retention time.Duration) *Store {
	t.Helper()
	s, err := Open(t.Context(), dir, retention)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func ids(t *testing.T, s *Store) (found []string) {
	for record, err := range s.Records(t.Context(), store.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, record.ID)
	}
	return found
}

func TestSuite(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	storetest.Run(t, open(t, dir, 0), open(t, dir, 0))
}

func TestSuiteInMemory(t *testing.T) {
	s := open(t, "", 0)
	storetest.Run(t, s, s)
}

func TestRetention(t *testing.T) {
	dir := t.TempDir()
	for _, age := range []time.Duration{3 * time.Hour, time.Minute, 0} {
		if err := open(t, dir, time.Hour).Append(t.Context(), store.Record{ID: age.String(), Time: time.Now().Add(-age)}); err != nil {
			t.Fatal(err)
		}
	}
	if got := strings.Join(ids(t, open(t, dir, 0)), " "); got != "1m0s 0s" {
		t.Error(got)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	dir := t.TempDir()
	if _, err := open(t, dir, 0).db.ExecContext(t.Context(), "PRAGMA user_version = 99"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), dir, 0); err == nil || !strings.Contains(err.Error(), "newer mayfly") {
		t.Error(err)
	}
}

func TestWhatWasAcknowledgedSurvivesAKill(t *testing.T) {
	if dir := os.Getenv("VICTIM_DIR"); dir != "" {
		for s := open(t, dir, 0); s.Append(t.Context(), store.Record{Time: time.Now()}) == nil; {
			fmt.Println()
		}
	}
	dir := t.TempDir()
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "VICTIM_DIR="+dir)
	said, err := victim.StdoutPipe()
	if err := errors.Join(err, victim.Start()); err != nil {
		t.Fatal(err)
	}
	acknowledged := 0
	for lines := bufio.NewScanner(said); lines.Scan(); {
		if acknowledged++; acknowledged == 300 {
			_ = victim.Process.Kill()
		}
	}
	_ = victim.Wait()
	if kept := len(ids(t, open(t, dir, 0))); acknowledged < 300 || kept < acknowledged {
		t.Errorf("%d of %d were kept", kept, acknowledged)
	}
}

func TestBlobsWorkOnceTheirFolderCanBeMade(t *testing.T) {
	dir := t.TempDir()
	s, obstacle := open(t, dir, 0), filepath.Join(dir, "blobs")
	if err := os.WriteFile(obstacle, nil, 0o600); err != nil {
		t.Fatal(err)
	} else if _, err := s.PutBlob(t.Context(), "a", strings.NewReader("1")); err == nil {
		t.Fatal("it was stored")
	} else if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	} else if _, err := s.PutBlob(t.Context(), "a", strings.NewReader("1")); err != nil {
		t.Error(err)
	}
}

func TestAFullDatabaseSaysSo(t *testing.T) {
	s, long := open(t, t.TempDir(), 0), strings.Repeat("1", 1<<16)
	for _, pages := range []int{1, 1000} {
		if _, err := s.db.ExecContext(t.Context(), fmt.Sprint("PRAGMA max_page_count = ", pages)); err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{s.Append(t.Context(), store.Record{Code: long}), s.Swap(t.Context(), store.Bans, store.Document{Key: "a", Value: []byte(long)})} {
			if pages == 1 && !errors.Is(err, store.ErrFull) || pages > 1 && err != nil {
				t.Errorf("with %d pages: %v", pages, err)
			}
		}
	}
}
