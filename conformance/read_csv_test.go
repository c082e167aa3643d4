//go:build conformance && data

package conformance

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

// These tests check that pandas.read_csv gives the same frame whether the host's reader serves it or its own parser.

// readings are files, and the calls of pandas.read_csv to make on them.
type readings struct {
	files []mayfly.File
	calls [][2]any // Each is a file's name and the options.
}

// add adds a file, and a call for each set of options.
func (r *readings) add(file mayfly.File, options ...map[string]any) {
	r.files = append(r.files, file)
	for _, o := range options {
		r.calls = append(r.calls, [2]any{file.Name, o})
	}
}

var noOptions = map[string]any{}

// compare fails the test for each difference, and returns how many of the calls the host's reader served.
func (r *readings) compare(t *testing.T, sandbox *mayfly.Sandbox) int {
	type report struct {
		Served      int
		Differences []string
	}
	got := runDriver[report](t, sandbox, mayfly.Request{
		Code:   readFile("testdata/read_csv.py"),
		Stdin:  toJSON(r.calls),
		Files:  r.files,
		Engine: mayfly.EngineWasm,
	})

	contents := map[string][]byte{}
	for _, file := range r.files {
		contents[file.Name] = file.Data
	}
	for _, text := range got.Differences {
		name, _, _ := strings.Cut(text, " ")
		t.Errorf("%s\nin %.400q", text, contents[name])
	}
	return got.Served
}

func generatedReadings(seed uint64) *readings {
	g := newGenerator(seed)
	r := new(readings)
	for i := range 500 {
		text, delimiter := g.file(1+g.IntN(4), g.IntN(12))
		file := mayfly.File{Name: fmt.Sprintf("%d-%d.csv", seed, i), Data: []byte(text)}
		r.add(file, map[string]any{"sep": delimiter}, g.options(delimiter), g.options(delimiter))
	}
	return r
}

func TestDataReadCSV(t *testing.T) {
	sandbox := newSandbox(t, dataConfig())
	var served, calls int
	for seed := range uint64(6) {
		r := generatedReadings(seed)
		served += r.compare(t, sandbox)
		calls += len(r.calls)
	}

	t.Logf("the host served %d of %d calls", served, calls)
	if served < calls/5 {
		t.Error("that is too few to show anything")
	}
}

// pandas infers a type for each block of rows, which is this many of them at this width.
const (
	blockRows  = 8192
	blockWidth = 64
)

// A blockCase is a file of a little over one block. Its last column has an odd cell in some rows.
type blockCase struct {
	usual   string
	odd     string
	oddRows []int
}

func (c blockCase) content() []byte {
	var names []string
	for i := range blockWidth {
		names = append(names, "c"+strconv.Itoa(i))
	}
	var text strings.Builder
	text.WriteString(strings.Join(names, ",") + "\n")

	for row := range blockRows + 2 {
		cell := c.usual
		if slices.Contains(c.oddRows, row) {
			cell = c.odd
		}
		text.WriteString(strings.Repeat("17,", blockWidth-1) + cell + "\n")
	}
	return []byte(text.String())
}

func TestDataReadCSVAcrossBlocks(t *testing.T) {
	servedByHost := []blockCase{
		{usual: "1", odd: "x", oddRows: []int{0, blockRows}},
		{usual: "1", odd: "x", oddRows: []int{blockRows - 1, blockRows + 1}},
		{usual: "1", odd: "2.5", oddRows: []int{blockRows}},
		{usual: "1", odd: "", oddRows: []int{blockRows}},
		{usual: "\"two\nlines\"", odd: "", oddRows: []int{1}},
	}
	leftToPandas := []blockCase{
		{usual: "1", odd: "x", oddRows: []int{0, blockRows - 1}},
		{usual: "1", odd: "x", oddRows: []int{blockRows}},
		{usual: "", odd: "x", oddRows: []int{0}},
		{usual: "True", odd: "", oddRows: []int{blockRows}},
		{usual: "-0", odd: "2.5", oddRows: []int{blockRows}},
	}
	r := new(readings)
	for i, c := range slices.Concat(servedByHost, leftToPandas) {
		r.add(mayfly.File{Name: strconv.Itoa(i), Data: c.content()}, noOptions)
	}

	if served := r.compare(t, newSandbox(t, dataConfig())); served != len(servedByHost) {
		t.Errorf("the host served %d calls, want %d", served, len(servedByHost))
	}
}

func TestDataReadCSVOnRealFiles(t *testing.T) {
	paths := slices.Concat(
		corpus(t, "real/*/*.csv"),
		corpus(t, "dseval/inputs/kaggle/*/*.csv"),
		corpus(t, "csv-spectrum/csvs/*"))
	r := new(readings)
	for i, path := range paths {
		// The driver's report ends a file's name at the first space.
		name := fmt.Sprintf("%d-%s", i, strings.ReplaceAll(filepath.Base(path), " ", "-"))
		r.add(mayfly.File{Name: name, Path: path}, noOptions)
	}

	served := r.compare(t, newSandbox(t, dataConfig()))
	t.Logf("the host served %d of %d files", served, len(r.calls))
	if served < len(r.calls)/2 {
		t.Error("that is under half")
	}
}
