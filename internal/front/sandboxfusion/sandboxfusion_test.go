package sandboxfusion

import (
	"reflect"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// verl sends one number as both of its time limits, and waits for their sum and ten seconds more.
func TestTheLongestWaitAndRunEndBeforeVerlGivesUp(t *testing.T) {
	for _, seconds := range []float64{1, 5, 10, 30} {
		r := runRequest{CompileTimeout: seconds, RunTimeout: seconds}
		verlWaits := time.Duration(2*seconds+10) * time.Second
		if total := r.longestWait() + timeout(r.RunTimeout); total >= verlWaits {
			t.Errorf("with limits of %v s, a reply may take %v", seconds, total)
		}
	}
}

func TestAnyNumbersGiveSoundLimits(t *testing.T) {
	for _, number := range []float64{-1, 0, 1e-12, 1e300} {
		r := runRequest{Code: new(""), Language: "python", RunTimeout: number, CompileTimeout: number, MemoryMB: number}
		request, err := r.translate()
		if err != nil || request.Timeout <= 0 || request.Memory < 0 || r.longestWait() <= 0 {
			t.Errorf("%v gives %+v, %v", number, request, err)
		}
	}
}

func TestFetchGivesEachFileOnceAsTheRunLeftIt(t *testing.T) {
	inputs := []mayfly.File{{Name: "a", Data: []byte("given")}, {Name: "b", Data: []byte("given")}}
	written := []mayfly.ResultFile{{Name: "a", Data: []byte("changed")}, {Name: "empty"}}
	got := fetch([]string{"/mnt/data/a", "./a", "b", "empty", "missing"}, inputs, written)
	want := map[string][]byte{"/mnt/data/a": []byte("changed"), "b": []byte("given"), "empty": {}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
