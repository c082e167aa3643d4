package notebook

import (
	"context"
	"errors"
	"testing"
)

func TestAStepThatStopsWaitingPassesItsTurnOn(t *testing.T) {
	notebooks := NewStore(nil, Limits{})
	leave, err := notebooks.queue(t.Context(), "key", func() {})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := notebooks.queue(ctx, "key", func() {}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	leave()
	if leave, err = notebooks.queue(t.Context(), "key", func() {}); err != nil {
		t.Fatal(err)
	}
	if leave(); len(notebooks.last) > 0 {
		t.Error("the queue is still there")
	}
}
