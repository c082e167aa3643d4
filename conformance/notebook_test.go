//go:build conformance && data

package conformance

import (
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// tooSlow is what testdata/live.py gives for a cell that takes over 5 s, which ends its conversation.
const tooSlow = "\x00"

var (
	memoryAddress = regexp.MustCompile(`0x[0-9a-f]+`)
	mayBeRandom   = regexp.MustCompile(`random|sample|train_test_split|KMeans|Forest|Tree|shuffle`)
)

// stepCounts are of the steps that work in a live interpreter.
type stepCounts struct {
	all    atomic.Int64
	same   atomic.Int64
	inWasm atomic.Int64
}

// TestDataNotebooks runs each conversation twice: in one live interpreter, and with a fresh sandbox for each step.
func TestDataNotebooks(t *testing.T) {
	config := dataConfig()
	config.GVisor.Host = testenv.Docker(t)
	config.Notebooks.Count = 1000
	sandbox := newSandbox(t, config)

	var counts stepCounts
	t.Cleanup(func() {
		all, same := counts.all.Load(), counts.same.Load()
		t.Logf("%d steps work in a live interpreter, and %d give the same value here (%.1f%%); %d ran in wasm",
			all, same, 100*float64(same)/float64(all), counts.inWasm.Load())
		if same*100 < all*97 {
			t.Error("that is under 97%")
		}
	})
	for name, cells := range conversations(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			replay(t, sandbox, name, withPreamble(cells), &counts)
		})
	}
}

// withPreamble puts first the imports that the cells were written to follow. It also seeds each cell that may draw
// random numbers, so that both sides draw the same.
func withPreamble(cells *batch) *batch {
	prepared := &batch{files: cells.files}
	prepared.add("", "import numpy as np, pandas as pd")
	for i, code := range cells.programs {
		if mayBeRandom.MatchString(code) {
			code = "__import__('random').seed(1); __import__('numpy').random.seed(1)\n" + code
		}
		prepared.add(cells.ids[i], code)
	}
	return prepared
}

// replay runs the cells as the steps of a notebook, and counts those that give what a live interpreter gives.
func replay(t *testing.T, sandbox *mayfly.Sandbox, notebook string, cells *batch, counts *stepCounts) {
	// A value is nil where the cell failed.
	liveValues := runDriver[[]*string](t, sandbox, mayfly.Request{
		Code:   readFile("testdata/live.py"),
		Stdin:  toJSON(cells.programs),
		Files:  cells.files,
		Engine: mayfly.EngineGVisor,
	})

	for i, code := range cells.programs {
		want := liveValues[i]
		if want != nil && *want == tooSlow {
			return
		}
		isPreamble := i == 0
		request := mayfly.Request{Code: code, Notebook: notebook}
		if isPreamble {
			request.Files = cells.files
		}
		result, err := sandbox.Run(t.Context(), request)
		if err != nil {
			t.Fatalf("%s: %v", cells.ids[i], err)
		}
		if !isPreamble && want != nil {
			counts.add(t, cells.ids[i], result, *want)
		}
	}
}

func (c *stepCounts) add(t *testing.T, id string, result *mayfly.Result, want string) {
	c.all.Add(1)
	if result.Engine == mayfly.EngineWasm {
		c.inWasm.Add(1)
	}
	if result.Error != nil {
		t.Logf("%s: %s: %.300s", id, result.Error.Type, result.Error.Message)
		return
	}

	got := ""
	if result.Value != nil {
		got = result.Value.Text
	}
	where := difference(memoryAddress.ReplaceAllString(got, ""), memoryAddress.ReplaceAllString(want, ""))
	if where != "" {
		t.Logf("%s: %s", id, where)
		return
	}
	c.same.Add(1)
}
