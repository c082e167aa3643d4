package mayfly_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestDisplaysAreStreamedInOrder(t *testing.T) {
	t.Parallel()
	const code = "for i in range(51):\n    print(end=f'{i},')\n    display(-i)\n    print(end=';')"
	var want strings.Builder
	for i := range 50 {
		fmt.Fprintf(&want, "%d,<%d>;", i, -i)
	}
	want.WriteString("50,;") // its display is past the limit

	for _, engine := range []string{mayfly.EngineWasm, mayfly.EngineGVisor} {
		t.Run(engine, func(t *testing.T) {
			sandbox := shared
			if engine == mayfly.EngineGVisor {
				sandbox = start(t, func(config *mayfly.Config) { config.GVisor.Host = testenv.Docker(t) })
			}
			var got strings.Builder
			request := mayfly.Request{Code: code, Engine: engine, Bundles: true}
			request.Stream = func(event mayfly.Event) {
				got.WriteString(event.Text)
				if event.Display != nil {
					fmt.Fprintf(&got, "<%s>", event.Display.Data)
				}
			}
			result := run(t, sandbox, request, mayfly.StatusSuccess)
			if got.String() != want.String() {
				t.Errorf("the stream was %s", &got)
			}
			if len(result.Displays) != 50 || fmt.Sprint(result.Truncated) != "[displays]" {
				t.Errorf("the result has %d displays, and lost %v", len(result.Displays), result.Truncated)
			}
		})
	}
}

func TestStreamedDisplaysAreSanitized(t *testing.T) {
	t.Parallel()
	var streamed []string
	request := mayfly.Request{Code: "display(31415926); 1", Bundles: true}
	request.Stream = func(event mayfly.Event) {
		streamed = append(streamed, string(event.Display.Bundle.Data["text/plain"]))
	}
	result := run(t, shared, request, mayfly.StatusSuccess)
	if len(streamed) != 1 || !strings.Contains(streamed[0], "redacted") || result.Value.Bundle == nil {
		t.Errorf("the stream had %q, and the value is %+v", streamed, result.Value)
	}
}
