//go:build conformance && data

package conformance

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// reports runs a batch on one engine, and returns a full description of what each program did.
func (b *batch) reports(t *testing.T, sandbox *mayfly.Sandbox, engine string) []string {
	reports := runDriver[[]string](t, sandbox, mayfly.Request{
		Code:   readFile("testdata/compare.py"),
		Stdin:  toJSON([]any{b.shared, b.programs}),
		Files:  b.files,
		Engine: engine,
	})
	if len(reports) != len(b.programs) {
		t.Fatalf("%s has %d reports for %d programs", engine, len(reports), len(b.programs))
	}
	return reports
}

// compareEngines checks that the data runtime does what the container does, but for the differences that
// data_differences.txt lists for the kind.
func compareEngines(t *testing.T, kind string, batches map[string]*batch) {
	config := dataConfig()
	config.GVisor.Host = testenv.Docker(t)
	sandbox := newSandbox(t, config)
	known := readExpectedFailures("data_differences.txt")
	maps.DeleteFunc(known, func(pattern string, _ bool) bool { return !strings.HasPrefix(pattern, kind+":") })

	var mutex sync.Mutex // It guards known and counts.
	counts := map[string]int{}
	t.Cleanup(func() {
		known.checkAllFailed(t)
		t.Log(counts)
	})

	for name, b := range batches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inWasm := b.reports(t, sandbox, mayfly.EngineWasm)
			native := b.reports(t, sandbox, mayfly.EngineGVisor)

			mutex.Lock()
			defer mutex.Unlock()
			for i, id := range b.ids {
				where := difference(inWasm[i], native[i])
				switch {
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

func TestDataBigFrames(t *testing.T) {
	b := &batch{shared: true}
	for i, program := range strings.Split(readFile("testdata/big.py"), "\n\n") {
		b.add(strconv.Itoa(i), program)
	}
	compareEngines(t, "big", map[string]*batch{"all": b})
}

// ds1000Harness runs a problem's own test, and then its solution again for the value that it gives.
const ds1000Harness = `
solution = %s
test_execution(solution)
scope = {"test_input": generate_test_case(1)[0]}
exec(exec_context.replace("[insert]", solution), scope)
scope["result"]`

type ds1000Problem struct {
	Solution string `json:"reference_code"`
	Context  string `json:"code_context"`
	Metadata struct {
		ID      int `json:"problem_id"`
		Library string
	}
}

func readDS1000(t *testing.T) []ds1000Problem {
	return readJSONLines[ds1000Problem](corpus(t, "ds1000/*.jsonl")[0])
}

func TestDataDS1000(t *testing.T) {
	const batchSize = 50
	batches := map[string]*batch{}
	for _, p := range readDS1000(t) {
		if p.Metadata.Library != "Pandas" && p.Metadata.Library != "Numpy" {
			continue
		}
		id := p.Metadata.ID
		name := strconv.Itoa(id - id%batchSize)
		if batches[name] == nil {
			batches[name] = new(batch)
		}
		batches[name].add(strconv.Itoa(id), p.Context+fmt.Sprintf(ds1000Harness, toJSON(p.Solution)))
	}
	compareEngines(t, "ds1000", batches)
}

func TestDataDSEval(t *testing.T) {
	compareEngines(t, "dseval", conversations(t))
}
