package storetest_test

import (
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/store"
	"github.com/mayfly-sandbox/mayfly/store/storetest"
)

// A plainStore has only the methods that a program's own store must have.
type plainStore struct{ store.Store }

func TestAStoreThatIsNoCheckerPasses(t *testing.T) {
	embedded, err := sqlite.Open(t.Context(), "", 0)
	if err != nil {
		t.Fatal(err)
	}
	defer embedded.Close()
	s := plainStore{Store: embedded}
	storetest.Run(t, s, s)
}
