// Package teststore gives a test a store of its own.
package teststore

import (
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Open returns an empty embedded store, in memory, which is closed when the test ends.
func Open(t testing.TB) store.Store {
	t.Helper()
	s, err := sqlite.Open(t.Context(), "", 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}
