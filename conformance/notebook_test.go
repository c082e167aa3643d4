//go:build conformance && data

package conformance

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// tooSlow is what the driver gives for a cell that takes over 5 s, which ends its conversation.
const tooSlow = "\x00"

var address = regexp.MustCompile(`0x[0-9a-f]+`)

// TestDataNotebooks runs each conversation a step to a sandbox, and in one live interpreter.
func TestDataNotebooks(t *testing.T) {
	config := dataConfig()
	config.GVisor.Host, config.Notebooks.Count = testenv.Docker(t), 1000
	sandbox, driver := start(t, config), string(must(os.ReadFile("testdata/live.py")))
	var mutex sync.Mutex
	var work, same, inWasm int
	t.Cleanup(func() {
		t.Logf("%d steps work in a live interpreter, and %d give the same value here (%.1f%%); %d ran in wasm", work, same, 100*float64(same)/float64(work), inWasm)
		if same*100 < work*97 {
			t.Error("that is under 97%")
		}
	})
	for name, b := range conversations(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Neither side can be given the other's luck, so a step that may draw is seeded on both.
			for i, code := range b.programs {
				if regexp.MustCompile(`random|sample|train_test_split|KMeans|Forest|Tree|shuffle`).MatchString(code) {
					b.programs[i] = "__import__('random').seed(1); __import__('numpy').random.seed(1)\n" + code
				}
			}
			// The cells were written to follow these imports.
			b.ids, b.programs = append([]string{""}, b.ids...), append([]string{"import numpy as np, pandas as pd"}, b.programs...)
			var values []*string // nil where the step failed
			live, err := sandbox.Run(t.Context(), mayfly.Request{Code: driver, Stdin: string(must(json.Marshal(b.programs))), Files: b.files, Engine: mayfly.EngineGVisor})
			if err != nil {
				t.Fatal(err)
			} else if live.Value == nil || json.Unmarshal(live.Value.JSON, &values) != nil {
				t.Fatalf("%s: %+v", live.Status, live.Error)
			}
			for i, code := range b.programs {
				if values[i] != nil && *values[i] == tooSlow {
					break
				}
				result, err := sandbox.Run(t.Context(), mayfly.Request{Code: code, Files: b.files, Notebook: name})
				if b.files = nil; err != nil {
					t.Fatalf("%s: %v", b.ids[i], err)
				} else if i == 0 || values[i] == nil {
					continue
				}
				problem := difference(address.ReplaceAllString(cmp.Or(result.Value, &mayfly.Value{}).Text, ""), address.ReplaceAllString(*values[i], ""))
				mutex.Lock()
				if work++; result.Error != nil {
					t.Logf("%s: %s: %.300s", b.ids[i], result.Error.Type, result.Error.Message)
				} else if problem != "" {
					t.Logf("%s: %s", b.ids[i], problem)
				} else {
					same++
				}
				if result.Engine == mayfly.EngineWasm {
					inWasm++
				}
				mutex.Unlock()
			}
		})
	}
}
