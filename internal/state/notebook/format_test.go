package notebook

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
)

func TestALaterFormatIsRefused(t *testing.T) {
	notebooks := NewStore(teststore.Open(t), testLimits)
	step := begin(t, notebooks)
	c := &commit{step: step, limits: testLimits, next: State{Format: format + 1}}
	must(t, c.write(t.Context(), Entry{Number: 1, Run: newID()}))
	step.End()

	_, _, err := notebooks.Read(t.Context(), "ana", "n")
	if err == nil || !strings.Contains(err.Error(), "a newer mayfly") {
		t.Errorf("reading it gave %v", err)
	}
}
