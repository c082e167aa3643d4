package frame

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mayfly-sandbox/mayfly/engines"
)

var limits = engines.Limits{Value: 40, Displays: 2, DisplayBytes: 40}

// wrongPart names a part of the outcome that is past the limits or not well formed, if any is.
func wrongPart(outcome engines.Outcome) string {
	displayBytes := 0
	for _, display := range outcome.Displays {
		displayBytes += len(display.Data)
	}
	if len(outcome.Displays) > 2 || displayBytes > 40 {
		return "displays"
	}

	if value := outcome.Value; value != nil {
		if len(value.Text) > 40 || len(value.JSON) > 40 || value.JSON != nil && !json.Valid(value.JSON) {
			return "value"
		}
	}
	if e := outcome.Exception; e != nil {
		if len(e.Message) > 40 || len(e.Traceback) > 40 || len(e.Type) > maxName || e.Line < 0 {
			return "exception"
		}
	}

	endedWell := outcome.Exception == nil && outcome.ExitCode == 0
	if (outcome.Status == engines.Success) != endedWell || outcome.ExitCode < 0 || outcome.ExitCode > 255 {
		return "status"
	}
	return ""
}

func TestForgedFramesStayWithinLimits(t *testing.T) {
	field := rapid.SampledFrom([]string{
		"", "0", "1", "-1", "256", "text/plain", "text/x", "[1]", "[", "\xff",
		`"` + strings.Repeat("é", 21) + `"`,
		strings.Repeat("9", 300),
	})
	rapid.Check(t, func(t *rapid.T) {
		collector := NewCollector(engines.Job{Limits: limits})
		for range rapid.IntRange(0, 30).Draw(t, "frames") {
			kind := Kind(rapid.IntRange(0, 7).Draw(t, "kind"))
			var fields [][]byte
			for range fieldCounts[kind] {
				fields = append(fields, []byte(field.Draw(t, "field")))
			}
			_, err := collector.Accept(context.Background(), kind, Pack(fields...))
			if err != nil && !errors.Is(err, ErrMalformed) {
				t.Fatal(err)
			}
		}

		outcome := collector.ExitedWith(collector.outcome.ExitCode)
		if wrong := wrongPart(outcome); wrong != "" {
			t.Fatalf("%s: %+v", wrong, outcome)
		}
	})
}

func FuzzFrame(f *testing.F) {
	f.Add(uint32(Value), Pack([]byte("1"), []byte("1"), nil))
	f.Add(uint32(Error), Pack(nil, nil, []byte("3"), nil, nil))
	f.Add(uint32(Exit), []byte("\xff\xff\xff\xff"))

	f.Fuzz(func(t *testing.T, kind uint32, payload []byte) {
		collector := NewCollector(engines.Job{Limits: limits})
		_, _ = collector.Accept(t.Context(), Kind(kind), payload)
		if wrong := wrongPart(collector.ExitedWith(0)); wrong != "" {
			t.Fatal(wrong)
		}
	})
}
