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

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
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
		record := store.Record{ID: age.String(), Time: time.Now().Add(-age)}
		noError(t, open(t, dir, time.Hour).Append(t.Context(), record))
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
		s := open(t, dir, 0)
		for {
			noError(t, s.Append(t.Context(), store.Record{Time: time.Now()}))
			fmt.Println()
		}
	}
	dir := t.TempDir()
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "VICTIM_DIR="+dir)
	said, err := victim.StdoutPipe()
	noError(t, err)
	noError(t, victim.Start())

	acknowledged := 0
	for lines := bufio.NewScanner(said); lines.Scan(); {
		acknowledged++
		if acknowledged == 300 {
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
	s := open(t, dir, 0)
	obstacle := filepath.Join(dir, "blobs")
	noError(t, os.WriteFile(obstacle, nil, 0o600))
	if _, err := s.PutBlob(t.Context(), "a", strings.NewReader("1")); err == nil {
		t.Fatal("it was stored")
	}
	noError(t, os.Remove(obstacle))
	_, err := s.PutBlob(t.Context(), "a", strings.NewReader("1"))
	noError(t, err)
}

// limitPages makes the database full once it has so many pages, or as many as it has now if that is more.
func limitPages(t *testing.T, s *Store, pages int) {
	t.Helper()
	_, err := s.db.ExecContext(t.Context(), fmt.Sprint("PRAGMA max_page_count = ", pages))
	noError(t, err)
}

func TestAFullDatabaseSaysSo(t *testing.T) {
	s := open(t, t.TempDir(), 0)
	long := strings.Repeat("1", 1<<16)
	write := func() []error {
		return []error{
			s.Append(t.Context(), store.Record{Code: long}),
			s.Swap(t.Context(), store.Bans, store.Document{Key: "a", Value: []byte(long)}),
			s.Check(t.Context()),
		}
	}

	limitPages(t, s, 1)
	for _, err := range write() {
		if !errors.Is(err, store.ErrFull) {
			t.Errorf("when it is full: %v", err)
		}
	}
	limitPages(t, s, 1000)
	noError(t, errors.Join(write()...))
}

// A check frees the pages that it wrote. They must not let later checks pass once records have used them up.
func TestCheckFailsOnceNoRecordFits(t *testing.T) {
	s := open(t, t.TempDir(), 0)
	limitPages(t, s, 30)
	noError(t, s.Check(t.Context()))
	var err error
	for err == nil {
		err = s.Append(t.Context(), store.Record{ID: "run"})
	}
	if checkErr := s.Check(t.Context()); !errors.Is(err, store.ErrFull) || !errors.Is(checkErr, store.ErrFull) {
		t.Errorf("appending gives %v, and the check %v", err, checkErr)
	}
}
