package natsstore

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
)

func TestTheCacheFetchesOnceAndKeepsToItsSize(t *testing.T) {
	c := &fileCache{dir: t.TempDir(), limit: 60}
	fetches := 0
	// get returns the path of a content, which it marks as last used so long ago.
	get := func(content string, age time.Duration) string {
		path := must(c.get(t.Context(), digest.Text(content), func(w io.Writer) error {
			fetches++
			_, err := io.WriteString(w, content)
			return err
		}))
		must(0, os.Chtimes(filepath.Dir(path), time.Time{}, time.Now().Add(-age)))
		return path
	}

	var together sync.WaitGroup
	for range 8 {
		together.Go(func() { get("", 2*maxIdle) })
	}
	together.Wait()
	if fetches != 1 {
		t.Errorf("%d fetches", fetches)
	}

	staysAfterTrim := func(wanted map[string]bool) {
		t.Helper()
		c.trim()
		for path, want := range wanted {
			if _, err := os.Stat(path); (err == nil) != want {
				t.Errorf("want %v: %v", want, err)
			}
		}
	}
	staysAfterTrim(map[string]bool{get("", 2*maxIdle): false})
	staysAfterTrim(map[string]bool{
		get(rand.Text(), time.Minute):   true,
		get(rand.Text(), 2*time.Minute): true,
		get(rand.Text(), 3*time.Minute): false,
	})
	staysAfterTrim(map[string]bool{get(strings.Repeat("in use", 100), 0): true})
}
