package pipeline

import (
	"context"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// This file streams displays. An engine returns displays only at the end, so a guest with the option "stream" sends
// each as a question instead. It waits for the answer, so nothing that it prints afterwards can arrive first.

func (r *run) streamsDisplays() bool { return r.request.Bundles && r.request.Stream != nil }

// display takes what would have been the payload of a Display frame, under the same limits.
func (c *conversation) display(ctx context.Context, payload []byte) ([]byte, error) {
	if !c.run.streamsDisplays() {
		return nil, guest.ErrUnknown
	}
	if c.displays == nil {
		c.displays = frame.NewCollector(engines.Job{Limits: c.run.limits})
	}
	before := len(c.streamed().Displays)
	if _, err := c.displays.Accept(ctx, frame.Display, payload); err != nil {
		return nil, &guest.Refusal{Code: guest.Malformed, Reason: err.Error()}
	}

	for _, raw := range c.streamed().Displays[before:] {
		display, ok := c.pipeline.cleanDisplay(raw)
		if ok && !display.isResult() {
			c.run.output.show(&display)
		}
	}
	return nil, nil
}

// streamed returns an outcome that has only the displays that were streamed.
func (c *conversation) streamed() engines.Outcome {
	if c.displays == nil {
		return engines.Outcome{}
	}
	return c.displays.ExitedWith(0)
}

// withStreamed gives an outcome the displays that were streamed. Those that it has already are streamed first: they
// are from an engine that does not use the runner.
func (c *conversation) withStreamed(outcome engines.Outcome) engines.Outcome {
	if !c.run.streamsDisplays() {
		return outcome
	}
	lost := false
	for _, display := range outcome.Displays {
		_, err := c.display(context.Background(), frame.Pack([]byte(display.MIME), display.Data))
		lost = lost || err != nil
	}

	streamed := c.streamed()
	outcome.Displays = streamed.Displays
	lost = lost || len(streamed.Truncated) > 0
	if lost && !slices.Contains(outcome.Truncated, "displays") {
		outcome.Truncated = append(outcome.Truncated, "displays")
	}
	return outcome
}
