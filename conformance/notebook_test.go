//go:build conformance && science

package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// preamble has the imports that the cells were written to follow. Its seeds must last for the whole conversation.
const preamble = "import random, numpy as np, pandas as pd\nrandom.seed(1)\nnp.random.seed(1)"

// uncomparable are addresses, and the date and time in a fit's summary.
var uncomparable = regexp.MustCompile(`0x[0-9a-f]+|Date: +\w+, \d\d \w+ \d+|Time: +\d\d:\d\d:\d\d`)

// setOfTexts is in an order that depends on the interpreter's hash secret.
var setOfTexts = regexp.MustCompile(`\{['"][^{}:]*\}`)

func comparablePart(text string) string {
	return setOfTexts.ReplaceAllStringFunc(uncomparable.ReplaceAllString(text, ""), func(set string) string {
		items := strings.Split(strings.Trim(set, "{}"), ", ")
		slices.Sort(items)
		return "{" + strings.Join(items, ", ") + "}"
	})
}

func TestScienceNotebooksOfDSEval(t *testing.T) {
	compareWithKernel(t, "dseval", conversations(t))
}

func TestScienceNotebooksGenerated(t *testing.T) {
	const count = 40
	topics := readTopics()
	generated := map[string]*batch{}
	for seed := range count {
		generated[fmt.Sprint(seed)] = generateConversation(topics, seed)
	}
	compareWithKernel(t, "generated", generated)
}

// readTopics returns the cells of each topic. The first topic's first cell makes what the others work on.
func readTopics() [][]string {
	var topics [][]string
	for _, topic := range strings.Split(readFile("testdata/topics.py"), "\n# topic:")[1:] {
		_, cells, _ := strings.Cut(topic, "\n")
		topics = append(topics, strings.Split(strings.TrimSpace(cells), "\n\n"))
	}
	return topics
}

// generateConversation mixes the cells of a few topics. Each starts with its first cell, and goes on in any order.
func generateConversation(topics [][]string, seed int) *batch {
	const length = 24
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	others := len(topics) - 1
	chosen := []int{0, 1 + seed%others, 1 + random.IntN(others), 1 + random.IntN(others)}

	cells := &batch{shared: true}
	started := map[int]bool{}
	topic := 0
	for i := range length {
		cell := 0
		if started[topic] {
			cell = 1 + random.IntN(len(topics[topic])-1)
		}
		started[topic] = true
		cells.add(fmt.Sprintf("%d.%d", seed, i), topics[topic][cell])
		topic = chosen[random.IntN(len(chosen))]
	}
	return cells
}

// stepCounts counts the steps of some conversations, by how they compare with a kernel's.
type stepCounts struct {
	kind    string
	sandbox *mayfly.Sandbox
	kernels *kernels
	known   expectedFailures
	counts  map[string]int
}

// compareWithKernel runs each conversation twice: on a real kernel, and with a fresh sandbox for each step. Each step
// must print the same, and give the same value or the same type of error, unless notebook_differences.txt lists it.
func compareWithKernel(t *testing.T, kind string, batches map[string]*batch) {
	config := dataConfig()
	config.GVisor.Host = testenv.Docker(t)
	config.Notebooks.Count = 1000
	config.Bans.Threshold = 0
	c := &stepCounts{
		kind:    kind,
		sandbox: newSandbox(t, config),
		kernels: newKernels(t),
		known:   readExpectedFailures("notebook_differences.txt"),
		counts:  map[string]int{},
	}
	maps.DeleteFunc(c.known, func(pattern string, _ bool) bool { return !strings.HasPrefix(pattern, kind+":") })
	t.Cleanup(func() {
		c.known.checkAllFailed(t)
		t.Log(c.counts)
	})

	for _, name := range slices.Sorted(maps.Keys(batches)) {
		t.Run(name, func(t *testing.T) { c.replay(t, name, batches[name]) })
	}
}

func (c *stepCounts) replay(t *testing.T, notebook string, conversation *batch) {
	cells := &batch{
		ids:      slices.Concat([]string{notebook + ".preamble"}, conversation.ids),
		programs: slices.Concat([]string{preamble}, conversation.programs),
		files:    conversation.files,
	}
	outcomes := c.kernels.run(t, cells)
	c.counts["not run, from a cell that is too slow onwards"] += len(cells.programs) - len(outcomes)

	for i, want := range outcomes {
		request := mayfly.Request{Code: cells.programs[i], Notebook: notebook}
		isPreamble := i == 0
		if isPreamble {
			request.Files = cells.files
		}
		result, err := c.sandbox.Run(t.Context(), request)
		if err != nil {
			t.Fatalf("%s: %v", cells.ids[i], err)
		}
		if !isPreamble {
			c.count(t, c.kind+":"+cells.ids[i], result, want)
		}
	}
	check(c.sandbox.DeleteNotebook(t.Context(), "", notebook))
}

func (c *stepCounts) count(t *testing.T, id string, result *mayfly.Result, want cellOutcome) {
	c.counts["on "+result.Engine]++
	for _, left := range result.Notebook.LeftBehind {
		t.Logf("%s left %s behind: %s", id, left.Name, left.Reason)
	}
	where := differenceFromKernel(result, want)
	switch {
	case where == "" && want.Error != "":
		c.counts["raise the same error"]++
	case where == "":
		c.counts["give the same results"]++
	case c.known.covers(id):
		c.counts["differ as listed"]++
	default:
		t.Errorf("%s: %s", id, where)
	}
}

func differenceFromKernel(result *mayfly.Result, want cellOutcome) string {
	failure := cmp.Or(result.Error, &mayfly.Error{})
	if failure.Type != want.Error {
		return fmt.Sprintf("it raised %q (%.300s), and the kernel %q", failure.Type, failure.Message, want.Error)
	}
	value := cmp.Or(result.Value, &mayfly.Value{})
	where := difference(comparablePart(result.Stdout+value.Text), comparablePart(want.Stdout+want.Value))
	return strings.NewReplacer("wasm has", "it has", "and gvisor", "and the kernel").Replace(where)
}
