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

// lacksModule opens the report of a program that could not import something.
const lacksModule = "lacks a module"

// A comparison checks that one wasm runtime does what the container does.
type comparison struct {
	// firstLine goes before testdata/compare.py, so that the router picks the runtime.
	firstLine string
	// hidden are the container's modules that the runtime lacks.
	hidden []string
	// differences is the file that lists the known ones.
	differences string
}

var dataComparison = comparison{
	hidden:      strings.Fields("joblib matplotlib scipy seaborn sklearn statsmodels"),
	differences: "data_differences.txt",
}

// reports runs a batch on one engine, and returns a full description of what each program did.
func (c comparison) reports(t *testing.T, sandbox *mayfly.Sandbox, b *batch, engine string) []string {
	reports := runDriver[[]string](t, sandbox, mayfly.Request{
		Code:   c.firstLine + "\n" + readFile("testdata/compare.py"),
		Stdin:  toJSON([]any{c.hidden, b.shared, b.programs}),
		Files:  b.files,
		Engine: engine,
	})
	if len(reports) != len(b.programs) {
		t.Fatalf("%s has %d reports for %d programs", engine, len(reports), len(b.programs))
	}
	return reports
}

// run compares the engines on each batch, and allows only the differences that are listed for the kind.
func (c comparison) run(t *testing.T, kind string, batches map[string]*batch) {
	config := dataConfig()
	config.GVisor.Host = testenv.Docker(t)
	sandbox := newSandbox(t, config)
	known := readExpectedFailures(c.differences)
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
			inWasm := c.reports(t, sandbox, b, mayfly.EngineWasm)
			native := c.reports(t, sandbox, b, mayfly.EngineGVisor)

			mutex.Lock()
			defer mutex.Unlock()
			for i, id := range b.ids {
				where := difference(inWasm[i], native[i])
				switch {
				case strings.HasPrefix(native[i], lacksModule) && strings.HasPrefix(inWasm[i], lacksModule):
					counts["lack a module on both"]++
				case strings.HasPrefix(inWasm[i], lacksModule):
					counts["need a container"]++
					t.Logf("%s:%s %.100s", kind, id, inWasm[i])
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

// cellsOf reads a file whose paragraphs are the cells of one notebook.
func cellsOf(path string) map[string]*batch {
	b := &batch{shared: true}
	for i, program := range strings.Split(readFile(path), "\n\n") {
		b.add(strconv.Itoa(i), program)
	}
	return map[string]*batch{"all": b}
}

func TestDataBigFrames(t *testing.T) {
	dataComparison.run(t, "big", cellsOf("testdata/big.py"))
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

// ds1000Batches returns the problems that are wanted, with their solutions.
func ds1000Batches(t *testing.T, wanted func(ds1000Problem) bool) map[string]*batch {
	const batchSize = 50
	batches := map[string]*batch{}
	for _, p := range readDS1000(t) {
		if !wanted(p) {
			continue
		}
		id := p.Metadata.ID
		name := strconv.Itoa(id - id%batchSize)
		if batches[name] == nil {
			batches[name] = new(batch)
		}
		batches[name].add(strconv.Itoa(id), p.Context+fmt.Sprintf(ds1000Harness, toJSON(p.Solution)))
	}
	return batches
}

func (p ds1000Problem) isAboutData() bool {
	return p.Metadata.Library == "Pandas" || p.Metadata.Library == "Numpy"
}

func TestDataDS1000(t *testing.T) {
	dataComparison.run(t, "ds1000", ds1000Batches(t, ds1000Problem.isAboutData))
}

func TestDataDSEval(t *testing.T) {
	dataComparison.run(t, "dseval", conversations(t))
}
