//go:build conformance && data

package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// This file has what the tests of the data runtime share.

// dataConfig turns the screen off, since it would refuse the drivers in testdata.
func dataConfig() mayfly.Config {
	config := mayfly.DefaultConfig()
	config.Policy.Screen = false
	config.GVisor.Pool = 0
	config.Limits.Timeout = 10 * time.Minute
	config.Limits.Memory = 1500 << 20
	config.Limits.Value = 64 << 20
	return config
}

// runDriver runs a request, and decodes its code's last value.
func runDriver[T any](t *testing.T, sandbox *mayfly.Sandbox, request mayfly.Request) T {
	t.Helper()
	result, err := sandbox.Run(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return decodeValue[T](t, result)
}

func decodeValue[T any](t *testing.T, result *mayfly.Result) T {
	t.Helper()
	var value T
	if result.Value == nil || json.Unmarshal(result.Value.JSON, &value) != nil {
		t.Fatalf("%s on %s: %+v", result.Status, result.Engine, result.Error)
	}
	return value
}

// A batch is programs that one instance of an engine runs.
type batch struct {
	ids      []string
	programs []string
	// shared means that the programs are the cells of a notebook, and see each other's variables.
	shared bool
	files  []mayfly.File
}

func (b *batch) add(id, program string) {
	b.ids = append(b.ids, id)
	b.programs = append(b.programs, program)
}

// conversations returns the cells that each of DSEval's agents wrote for each set of problems.
func conversations(t *testing.T) map[string]*batch {
	type cell struct {
		Problemset string
		Code       string
		Index      int
	}
	batches := map[string]*batch{}
	for _, path := range corpus(t, "dseval/results/*/*.jsonl") {
		agent := strings.Split(filepath.Base(path), "-")[1]
		for _, c := range readJSONLines[cell](path) {
			name := agent + "." + c.Problemset
			if batches[name] == nil {
				batches[name] = &batch{shared: true, files: dsevalInputs(c.Problemset)}
			}
			batches[name].add(name+"."+strconv.Itoa(c.Index), c.Code)
		}
	}
	return batches
}

func dsevalInputs(problemset string) []mayfly.File {
	inputs := filepath.Join(*corpora, "dseval", "inputs")
	common := must(filepath.Glob(filepath.Join(inputs, "exercise", "*")))
	own := must(filepath.Glob(filepath.Join(inputs, "kaggle", problemset, "*")))

	var files []mayfly.File
	for _, path := range slices.Concat(common, own) {
		if !must(os.Stat(path)).IsDir() {
			files = append(files, mayfly.File{Name: "inputs/" + filepath.Base(path), Path: path})
		}
	}
	return files
}
