package notebook

import (
	"context"
	"errors"
	"testing"
)

func TestAStepThatStopsWaitingPassesItsTurnOn(t *testing.T) {
	var q queues
	leave, err := q.join(t.Context(), "key", func() {})
	must(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := q.join(ctx, "key", func() {}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	leave()

	leave, err = q.join(t.Context(), "key", func() {})
	must(t, err)
	leave()
	if len(q.last) > 0 {
		t.Error("the queue is still there")
	}
}
