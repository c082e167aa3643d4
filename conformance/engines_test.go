//go:build conformance && data

package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// dataConfig is for drivers, which the screen would refuse.
func dataConfig() mayfly.Config {
	config := mayfly.DefaultConfig()
	config.Policy.Screen, config.GVisor.Pool = false, 0
	config.Limits.Timeout, config.Limits.Memory, config.Limits.Value = 10*time.Minute, 1500<<20, 64<<20
	return config
}

// A batch is programs that one instance of each engine runs.
type batch struct {
	ids, programs []string
	shared        bool // they are the cells of a notebook
	files         []mayfly.File
}

func (b *batch) add(id, program string) {
	b.ids, b.programs = append(b.ids, id), append(b.programs, program)
}

func (b *batch) accounts(t *testing.T, sandbox *mayfly.Sandbox, engine string) (accounts []string) {
	driver, stdin := must(os.ReadFile("testdata/compare.py")), must(json.Marshal([]any{b.shared, b.programs}))
	result := must(sandbox.Run(t.Context(), mayfly.Request{Code: string(driver), Stdin: string(stdin), Files: b.files, Engine: engine}))
	if result.Value == nil || json.Unmarshal(result.Value.JSON, &accounts) != nil || len(accounts) != len(b.programs) {
		t.Fatalf("%s on %s: %+v", result.Status, engine, result.Error)
	}
	return accounts
}

// compare holds the data runtime against the container, but for the differences listed for the kind.
func compare(t *testing.T, kind string, batches map[string]*batch) {
	config := dataConfig()
	config.GVisor.Host = testenv.Docker(t)
	sandbox, known := start(t, config), readExpected("data_differences.txt")
	maps.DeleteFunc(known, func(pattern string, _ bool) bool { return !strings.HasPrefix(pattern, kind+":") })
	var mutex sync.Mutex
	counts := map[string]int{}
	t.Cleanup(func() {
		known.checkAllFailed(t)
		t.Log(counts)
	})
	for name, b := range batches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inWasm, native := b.accounts(t, sandbox, mayfly.EngineWasm), b.accounts(t, sandbox, mayfly.EngineGVisor)
			mutex.Lock()
			defer mutex.Unlock()
			for i, id := range b.ids {
				switch where := difference(inWasm[i], native[i]); {
				case strings.HasPrefix(inWasm[i], "needs a container"):
					counts["need a container"]++
				case where == "" && strings.HasPrefix(native[i], "raised"):
					counts["raise the same error"]++
				case where == "":
					counts["give the same results"]++
				case known.covers(kind + ":" + id):
					counts["differ as listed"]++
				default:
					t.Errorf("%s:%s: %s", kind, id, where)
				}
			}
		})
	}
}

var float = regexp.MustCompile(`-?\d+\.\d*(e[-+]?\d+)?|-?\d+e[-+]\d+`)

// difference shows where two texts first differ in more than the last digits of a float.
func difference(a, b string) string {
	for a != b {
		x, y := float.FindStringIndex(a), float.FindStringIndex(b)
		if x == nil || y == nil || a[:x[0]] != b[:y[0]] {
			at := 0
			for at < min(len(a), len(b)) && a[at] == b[at] {
				at++
			}
			return fmt.Sprintf("wasm has %.150q, and gvisor %.150q", a[max(0, at-50):], b[max(0, at-50):])
		}
		p, _ := strconv.ParseFloat(a[x[0]:x[1]], 64)
		q, _ := strconv.ParseFloat(b[y[0]:y[1]], 64)
		if math.Abs(p-q) > 1e-12+1e-9*math.Abs(q) {
			return fmt.Sprintf("wasm has %v, and gvisor %v", p, q)
		}
		a, b = a[x[1]:], b[y[1]:]
	}
	return ""
}

func TestDataBigFrames(t *testing.T) {
	b := &batch{shared: true}
	for i, program := range strings.Split(string(must(os.ReadFile("testdata/big.py"))), "\n\n") {
		b.add(strconv.Itoa(i), program)
	}
	compare(t, "big", map[string]*batch{"all": b})
}

func TestDataDS1000(t *testing.T) {
	type problem struct {
		Solution string `json:"reference_code"`
		Context  string `json:"code_context"`
		Metadata struct {
			ID      int `json:"problem_id"`
			Library string
		}
	}
	// Each problem's own test is run, and then the solution again for what it gives.
	const harness = `
solution = %s
test_execution(solution)
scope = {"test_input": generate_test_case(1)[0]}
exec(exec_context.replace("[insert]", solution), scope)
scope["result"]`
	batches := map[string]*batch{}
	for _, p := range readLines[problem](corpus(t, "ds1000/*.jsonl")[0]) {
		if name := fmt.Sprint(p.Metadata.ID / 50 * 50); p.Metadata.Library == "Pandas" || p.Metadata.Library == "Numpy" {
			if batches[name] == nil {
				batches[name] = new(batch)
			}
			batches[name].add(strconv.Itoa(p.Metadata.ID), p.Context+fmt.Sprintf(harness, must(json.Marshal(p.Solution))))
		}
	}
	compare(t, "ds1000", batches)
}

func TestDataDSEval(t *testing.T) { compare(t, "dseval", conversations(t)) }

func conversations(t *testing.T) map[string]*batch {
	type cell struct {
		Problemset, Code string
		Index            int
	}
	batches := map[string]*batch{}
	for _, file := range corpus(t, "dseval/results/*/*.jsonl") {
		agent := strings.Split(filepath.Base(file), "-")[1]
		for _, c := range readLines[cell](file) {
			name := agent + "." + c.Problemset
			if batches[name] == nil {
				batches[name] = &batch{shared: true, files: dsevalInputs(c.Problemset)}
			}
			batches[name].add(name+"."+strconv.Itoa(c.Index), c.Code)
		}
	}
	return batches
}

func dsevalInputs(problemset string) (files []mayfly.File) {
	glob := func(folder string) []string {
		return must(filepath.Glob(filepath.Join(*corpora, "dseval/inputs", folder, "*")))
	}
	for _, path := range slices.Concat(glob("exercise"), glob("kaggle/"+problemset)) {
		if !must(os.Stat(path)).IsDir() {
			files = append(files, mayfly.File{Name: "inputs/" + filepath.Base(path), Path: path})
		}
	}
	return files
}
