//go:build conformance && data

package conformance

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

// readings are files, and pairs of a file's name and options for pandas.read_csv.
type readings struct {
	files []mayfly.File
	calls [][2]any
}

// check returns how many of the calls the host's reader served.
func (r *readings) check(t *testing.T, sandbox *mayfly.Sandbox) int {
	driver, stdin := must(os.ReadFile("testdata/read_csv.py")), must(json.Marshal(r.calls))
	result := must(sandbox.Run(t.Context(), mayfly.Request{Code: string(driver), Stdin: string(stdin), Files: r.files, Engine: mayfly.EngineWasm}))
	var got struct {
		Served      int
		Differences []string
	}
	if result.Value == nil || json.Unmarshal(result.Value.JSON, &got) != nil {
		t.Fatalf("%s: %+v", result.Status, result.Error)
	}
	for _, text := range got.Differences {
		name, _, _ := strings.Cut(text, " ")
		i := slices.IndexFunc(r.files, func(f mayfly.File) bool { return f.Name == name })
		t.Errorf("%s\nin %.400q", text, r.files[max(i, 0)].Data)
	}
	return got.Served
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) digits(most int) string {
	return fmt.Sprintf("%020d%020d", g.Uint64(), g.Uint64())[3:][:1+g.IntN(most)]
}

// cell returns one of a kind. The last kind is what lies near the edges of pandas' rules.
func (g generator) cell(kind int) string {
	switch kind {
	case 0:
		return g.pick("", "", "-", "+") + strconv.Itoa(1+g.IntN(1000))
	case 1:
		return g.pick("", "-") + g.digits(20)
	case 2:
		return g.pick("", "-") + g.digits(4) + "." + g.digits(3)
	case 3:
		return g.digits(18) + "." + g.digits(22) + g.pick("", "", "e"+strconv.Itoa(g.IntN(640)-320), "E+5")
	case 4:
		return g.pick("True", "False", "TRUE", "false", "tRUe")
	case 5:
		return g.pick("north", "é ü", "a,b", "a;b\tc|d", `say "hi"`, "two\nlines", "cr\r\nlf", "x ", "#x", "日本")
	case 6:
		return fmt.Sprintf("2024-%02d-%02d", 1+g.IntN(12), 1+g.IntN(28))
	case 7:
		return g.pick("", "", "NA", "N/A", "nan", "null", "None", "-nan", "#N/A N/A", "<NA>", "1.#IND")
	}
	return g.pick("-0", "-0.0", "007", ".5", "5.", ".", "-", "+", "1e", "1e+", "e5", "1e5", "1e400", "1e-400", "--1", "+-1", "1 2", " 1", "1 ", " ", "\t",
		"inf", "-Infinity", "+inf", "NAN", "none", " NA", "+nan", "0x1f", "1_000", "1d5", "\v1", "a\x00b", "a\rb", "\xff", "\ufeffa", "falſe", `"`, "T",
		"9223372036854775807", "-9223372036854775808", "18446744073709551615", "99999999999999999999999", "9007199254740993")
}

func (g generator) file(width, rows int) (text, delimiter string) {
	delimiter, newline, sloppy := g.pick(",", ",", ";", "\t", "|"), g.pick("\n", "\n", "\r\n"), g.IntN(8) == 0
	var out strings.Builder
	write := func(cells []string) {
		for i, cell := range cells {
			if strings.ContainsAny(cell, delimiter+"\"\n") != (sloppy && g.IntN(20) == 0) || g.IntN(15) == 0 {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		if out.WriteString(strings.Join(cells, delimiter)); sloppy && g.IntN(10) == 0 {
			out.WriteString(g.pick("\r", delimiter, "\n ", "x", "\n\t\n", delimiter+"1"))
		}
		out.WriteString(strings.Repeat(newline, 1+g.IntN(20)/19))
	}
	out.WriteString([]string{"\ufeff", "\n", ""}[min(g.IntN(25), 2)])
	cells, usual, rare := make([]string, width), make([]int, width), make([]int, width)
	for i := range cells {
		if cells[i] = "c" + strconv.Itoa(i); g.IntN(12*width) == 0 {
			cells[i] = g.pick("", "c0", "NA", "1", " c", "a,b", "Unnamed: 1")
		}
		usual[i] = g.IntN(8)
		rare[i] = []int{usual[i], usual[i], 7, g.IntN(9), 8}[g.IntN(5)]
	}
	write(cells)
	for range rows {
		for i := range cells {
			if cells[i] = g.cell(usual[i]); g.IntN(6) == 0 {
				cells[i] = g.cell(rare[i])
			}
		}
		write(cells)
	}
	return strings.TrimSuffix(out.String(), g.pick("", newline)), delimiter
}

func (g generator) options(delimiter string) map[string]any {
	options := map[string]any{"sep": delimiter}
	choices := [][]any{
		{"usecols", []string{"c0"}, []int{1, 0}, []string{"c2", "c1"}, []int{9}}, {"index_col", 0, "c1", false, []int{0, 1}},
		{"parse_dates", []string{"c0"}, []int{1}, true, []int{-1}}, {"dayfirst", true}, {"date_format", "%Y-%m-%d"}, {"low_memory", false},
		{"encoding", "utf-8", "latin-1"}, {"header", 0, nil, 1}, {"engine", "c", "python"}, {"nrows", 2}, {"dtype", "str"}, {"skiprows", 1},
		{"na_values", []string{"north"}}, {"keep_default_na", false}, {"thousands", "."}, {"comment", "#"}, {"float_precision", "round_trip"},
	}
	for range g.IntN(3) {
		choice := choices[min(g.IntN(len(choices)), g.IntN(len(choices)))]
		options[choice[0].(string)] = choice[1+g.IntN(len(choice)-1)]
	}
	return options
}

func TestDataReadCSV(t *testing.T) {
	sandbox, served, calls := start(t, dataConfig()), 0, 0
	for seed := range uint64(6) {
		g, r := generator{rand.New(rand.NewPCG(seed, 0))}, new(readings)
		for i := range 500 {
			name := fmt.Sprintf("%d-%d.csv", seed, i)
			text, delimiter := g.file(1+g.IntN(4), g.IntN(12))
			r.files = append(r.files, mayfly.File{Name: name, Data: []byte(text)})
			r.calls = append(r.calls, [2]any{name, map[string]any{"sep": delimiter}}, [2]any{name, g.options(delimiter)}, [2]any{name, g.options(delimiter)})
		}
		served, calls = served+r.check(t, sandbox), calls+len(r.calls)
	}
	if t.Logf("the host served %d of %d calls", served, calls); served < calls/5 {
		t.Error("that is too few to show anything")
	}
}

// pandas infers a type for each block of rows, which is 8,192 of them at this width.
func TestDataReadCSVAcrossBlocks(t *testing.T) {
	const width, block = 64, 8192
	r := new(readings)
	for i, c := range []struct {
		usual, odd string
		rows       []int // that have the odd cell
	}{
		{"1", "x", []int{0, block}}, {"1", "x", []int{block - 1, block + 1}}, {"1", "2.5", []int{block}}, {"1", "", []int{block}},
		{"\"two\nlines\"", "", []int{1}}, // the host serves those, and none of these
		{"1", "x", []int{0, block - 1}}, {"1", "x", []int{block}}, {"", "x", []int{0}}, {"True", "", []int{block}}, {"-0", "2.5", []int{block}},
	} {
		var text strings.Builder
		for column := range width {
			fmt.Fprintf(&text, "c%d%c", column, ",\n"[column/(width-1)])
		}
		for row := range block + 2 {
			cell := c.usual
			if slices.Contains(c.rows, row) {
				cell = c.odd
			}
			text.WriteString(strings.Repeat("17,", width-1) + cell + "\n")
		}
		r.files = append(r.files, mayfly.File{Name: strconv.Itoa(i), Data: []byte(text.String())})
		r.calls = append(r.calls, [2]any{strconv.Itoa(i), struct{}{}})
	}
	if served := r.check(t, start(t, dataConfig())); served != 5 {
		t.Errorf("the host served %d calls, want 5", served)
	}
}

func TestDataReadCSVOnRealFiles(t *testing.T) {
	r := new(readings)
	for i, path := range slices.Concat(corpus(t, "real/*/*.csv"), corpus(t, "dseval/inputs/kaggle/*/*.csv"), corpus(t, "csv-spectrum/csvs/*")) {
		name := fmt.Sprintf("%d-%s", i, strings.ReplaceAll(filepath.Base(path), " ", "-"))
		r.files, r.calls = append(r.files, mayfly.File{Name: name, Path: path}), append(r.calls, [2]any{name, struct{}{}})
	}
	served := r.check(t, start(t, dataConfig()))
	if t.Logf("the host served %d of %d files", served, len(r.calls)); served < len(r.calls)/2 {
		t.Fail()
	}
}
