package notebook

import (
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
)

func TestBeginSaysOnceThatItIsAboutToWait(t *testing.T) {
	limits := Limits{Bytes: 1 << 20, Count: 2, Steps: 5}
	backend := teststore.Open(t)
	ours := NewStore(backend, limits)
	holders := map[string]*Store{
		"in this process":    ours,
		"in another process": NewStore(backend, limits),
	}
	for name, holder := range holders {
		t.Run(name, func(t *testing.T) {
			neverWaits := func() { t.Error("a step with nothing before it said that it would wait") }
			first, err := holder.Begin(t.Context(), "ana", "n", neverWaits)
			must(t, err)
			unrelated, err := ours.Begin(t.Context(), "ana", "other", neverWaits)
			must(t, err)
			unrelated.End()

			// Only the callback ends the first step, and late enough for the second to have tried several times.
			calls := 0
			second, err := ours.Begin(t.Context(), "ana", "n", func() {
				calls++
				if calls == 1 {
					time.AfterFunc(50*time.Millisecond, first.End)
				}
			})
			must(t, err)
			second.End()
			if calls != 1 {
				t.Errorf("beforeWaiting was called %d times", calls)
			}
		})
	}
}
