package inventory

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// A fixedEngine ends every run in the same way. The engines' own tests take real inventories.
type fixedEngine struct {
	engines.Engine
	outcome engines.Outcome
	err     error
}

func (e fixedEngine) Run(context.Context, engines.Job) (engines.Outcome, error) {
	return e.outcome, e.err
}

func answering(text string) fixedEngine {
	return fixedEngine{outcome: engines.Outcome{Status: engines.Success, Value: &engines.Value{JSON: []byte(text)}}}
}

func TestTheValueBecomesTheInfo(t *testing.T) {
	engine := answering(`{"python": "3.13.5", "modules": ["json", "numpy"], "packages": ["numpy"]}`)
	want := engines.Info{Python: "3.13.5", Modules: []string{"json", "numpy"}, Packages: []string{"numpy"}}

	got, err := Take(t.Context(), engine)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	failed := engines.Outcome{Status: engines.Failed, Exception: &engines.Exception{Type: "ImportError"}}
	for want, engine := range map[string]fixedEngine{
		"no container": {err: errors.New("no container")},
		"ImportError":  {outcome: failed},
		"timeout":      {outcome: engines.Outcome{Status: engines.Timeout}},
		"modules":      answering(`{"modules": 7}`),
	} {
		_, err := Take(t.Context(), engine)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q in it", err, want)
		}
	}
}

// An image is the operator's, but what its Python says is still only the guest's word.
func TestTheGuestCannotClaimWhatOnlyTheEngineKnows(t *testing.T) {
	engine := answering(`{"python": "3.13.5", "name": "x", "threads": true, "max_memory_bytes": 1}`)
	got, err := Take(t.Context(), engine)
	if err != nil || !reflect.DeepEqual(got, engines.Info{Python: "3.13.5"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnInventoryTakesLittleMemory(t *testing.T) {
	listOf := func(count int) fixedEngine { return answering(`{"modules": [` + strings.Repeat(`"",`, count) + `""]}`) }
	longest := listOf(maxBytes/3 - 10)
	tooLong := listOf(20 << 20)

	testenv.CapHeap(t, 32<<20)
	if _, err := Take(t.Context(), longest); err != nil {
		t.Error(err)
	}
	if _, err := Take(t.Context(), tooLong); err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("the error is %v", err)
	}
}
