// Package storetest is the suite that every [store.Store] must pass.
package storetest

import (
	"testing"

	"github.com/mayfly-sandbox/mayfly/store"
)

// Run tests two handles on one empty store, as two processes would have. A store that serves only one process can
// pass the same handle twice.
func Run(t *testing.T, a, b store.Store) {
	t.Run("documents", func(t *testing.T) { testSwap(t, a, b) })
	t.Run("keys are only text", func(t *testing.T) { testKeys(t, a, b) })
	t.Run("no update is lost", func(t *testing.T) { testConcurrentUpdates(t, a, b) })
	t.Run("blobs", func(t *testing.T) { testBlobs(t, a, b) })
	t.Run("an empty blob, stored twice", func(t *testing.T) { testEmptyBlob(t, a, b) })
	t.Run("audit", func(t *testing.T) { testAudit(t, a, b) })
	reader, readsBackward := a.(store.BackwardReader)
	if readsBackward {
		t.Run("audit, backwards", func(t *testing.T) { testBackward(t, reader, b) })
	}
	t.Run("a record may be large", func(t *testing.T) { testLargeRecord(t, a, b) })

	if checker, ok := a.(store.Checker); ok {
		t.Run("a check leaves no record", func(t *testing.T) { testCheck(t, checker, b) })
	}
	if readsBackward {
		t.Run("large records, backwards", func(t *testing.T) { testBackwardThroughLargeRecords(t, reader, b) })
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
