//go:build conformance

package conformance

import (
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func TestHumanEval(t *testing.T) {
	const problemCount = 164
	type problem struct {
		ID       string `json:"task_id"`
		Prompt   string `json:"prompt"`
		Solution string `json:"canonical_solution"`
		Test     string `json:"test"`
		Entry    string `json:"entry_point"`
	}
	problems := readJSONLines[problem](corpus(t, "humaneval/*.jsonl*")[0])
	sandbox := newSandbox(t, mayfly.DefaultConfig())

	passed := 0
	for _, p := range problems {
		code := p.Prompt + p.Solution + "\n" + p.Test + "\ncheck(" + p.Entry + ")"
		result := must(sandbox.Run(t.Context(), mayfly.Request{Code: code}))
		if result.Status != mayfly.StatusSuccess || result.Engine != mayfly.EngineWasm {
			t.Errorf("%s on %s: %+v", p.ID, result.Engine, result.Error)
			continue
		}
		passed++
	}

	t.Logf("%d of %d pass", passed, len(problems))
	if passed != problemCount {
		t.Errorf("want %d to pass", problemCount)
	}
}
