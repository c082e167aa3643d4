//go:build conformance && data

package conformance

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A generator makes up CSV files, and options with which pandas may read them.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator {
	return generator{Rand: rand.New(rand.NewPCG(seed, 0))}
}

func (g generator) pick(choices ...string) string {
	return choices[g.IntN(len(choices))]
}

func (g generator) oneIn(n int) bool {
	return g.IntN(n) == 0
}

// digits returns from one to so many, which may be up to 37.
func (g generator) digits(most int) string {
	// The first digits of a padded uint64 are mostly 0 and 1, so they are dropped.
	all := fmt.Sprintf("%020d%020d", g.Uint64(), g.Uint64())[3:]
	return all[:1+g.IntN(most)]
}

type cellKind int

const (
	smallInteger cellKind = iota
	longInteger
	shortFloat
	longFloat
	boolean
	words
	date
	missing
	edgeCase
	cellKindCount
)

// edgeCases lie near the edges of pandas' rules.
var edgeCases = []string{
	"-0", "-0.0", "007", ".5", "5.", ".", "-", "+", "1e", "1e+", "e5", "1e5", "1e400", "1e-400", "--1", "+-1",
	"1 2", " 1", "1 ", " ", "\t",
	"inf", "-Infinity", "+inf", "NAN", "none", " NA", "+nan", "0x1f", "1_000", "1d5",
	"\v1", "a\x00b", "a\rb", "\xff", "\ufeffa", "falſe", `"`, "T",
	"9223372036854775807", "-9223372036854775808", "18446744073709551615", "99999999999999999999999",
	"9007199254740993",
}

func (g generator) cell(kind cellKind) string {
	switch kind {
	case smallInteger:
		return g.pick("", "", "-", "+") + strconv.Itoa(1+g.IntN(1000))
	case longInteger:
		return g.pick("", "-") + g.digits(20)
	case shortFloat:
		return g.pick("", "-") + g.digits(4) + "." + g.digits(3)
	case longFloat:
		mantissa := g.digits(18) + "." + g.digits(22)
		anyExponent := "e" + strconv.Itoa(g.IntN(640)-320)
		return mantissa + g.pick("", "", anyExponent, "E+5")
	case boolean:
		return g.pick("True", "False", "TRUE", "false", "tRUe")
	case words:
		return g.pick("north", "é ü", "a,b", "a;b\tc|d", `say "hi"`, "two\nlines", "cr\r\nlf", "x ", "#x", "日本")
	case date:
		return fmt.Sprintf("2024-%02d-%02d", 1+g.IntN(12), 1+g.IntN(28))
	case missing:
		return g.pick("", "", "NA", "N/A", "nan", "null", "None", "-nan", "#N/A N/A", "<NA>", "1.#IND")
	default:
		return g.pick(edgeCases...)
	}
}

// A column has cells of one kind, and now and then of another.
type column struct {
	name  string
	usual cellKind
	rare  cellKind
}

func (g generator) column(index, width int) column {
	c := column{name: "c" + strconv.Itoa(index)}
	if g.oneIn(12 * width) {
		c.name = g.pick("", "c0", "NA", "1", " c", "a,b", "Unnamed: 1")
	}
	c.usual = cellKind(g.IntN(int(edgeCase)))
	anyKind := cellKind(g.IntN(int(cellKindCount)))
	rareKinds := []cellKind{c.usual, c.usual, missing, anyKind, edgeCase}
	c.rare = rareKinds[g.IntN(len(rareKinds))]
	return c
}

// A fileStyle is how one file writes its rows. A sloppy one sometimes breaks the rules of CSV.
type fileStyle struct {
	delimiter string
	newline   string
	sloppy    bool
}

func (g generator) line(style fileStyle, cells []string) string {
	var written []string
	for _, cell := range cells {
		quoted := strings.ContainsAny(cell, style.delimiter+"\"\n")
		if style.sloppy && g.oneIn(20) {
			quoted = !quoted
		}
		if quoted || g.oneIn(15) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		written = append(written, cell)
	}

	line := strings.Join(written, style.delimiter)
	if style.sloppy && g.oneIn(10) {
		line += g.pick("\r", style.delimiter, "\n ", "x", "\n\t\n", style.delimiter+"1")
	}
	if blankLineFollows := g.IntN(20) == 19; blankLineFollows {
		line += style.newline
	}
	return line + style.newline
}

// fileStart is now and then a byte order mark or a blank line.
func (g generator) fileStart() string {
	switch g.IntN(25) {
	case 0:
		return "\ufeff"
	case 1:
		return "\n"
	default:
		return ""
	}
}

func (g generator) file(width, rows int) (text, delimiter string) {
	style := fileStyle{
		delimiter: g.pick(",", ",", ";", "\t", "|"),
		newline:   g.pick("\n", "\n", "\r\n"),
		sloppy:    g.oneIn(8),
	}
	text = g.fileStart()

	var columns []column
	var names []string
	for i := range width {
		c := g.column(i, width)
		columns = append(columns, c)
		names = append(names, c.name)
	}
	text += g.line(style, names)

	for range rows {
		var cells []string
		for _, c := range columns {
			cell := g.cell(c.usual)
			if g.oneIn(6) {
				cell = g.cell(c.rare)
			}
			cells = append(cells, cell)
		}
		text += g.line(style, cells)
	}
	return strings.TrimSuffix(text, g.pick("", style.newline)), style.delimiter
}

// readOptions are keyword arguments of pandas.read_csv. The earlier ones are chosen more often.
var readOptions = []struct {
	name   string
	values []any
}{
	{name: "usecols", values: []any{[]string{"c0"}, []int{1, 0}, []string{"c2", "c1"}, []int{9}}},
	{name: "index_col", values: []any{0, "c1", false, []int{0, 1}}},
	{name: "parse_dates", values: []any{[]string{"c0"}, []int{1}, true, []int{-1}}},
	{name: "dayfirst", values: []any{true}},
	{name: "date_format", values: []any{"%Y-%m-%d"}},
	{name: "low_memory", values: []any{false}},
	{name: "encoding", values: []any{"utf-8", "latin-1"}},
	{name: "header", values: []any{0, nil, 1}},
	{name: "engine", values: []any{"c", "python"}},
	{name: "nrows", values: []any{2}},
	{name: "dtype", values: []any{"str"}},
	{name: "skiprows", values: []any{1}},
	{name: "na_values", values: []any{[]string{"north"}}},
	{name: "keep_default_na", values: []any{false}},
	{name: "thousands", values: []any{"."}},
	{name: "comment", values: []any{"#"}},
	{name: "float_precision", values: []any{"round_trip"}},
}

// options returns the delimiter, and up to two more options.
func (g generator) options(delimiter string) map[string]any {
	options := map[string]any{"sep": delimiter}
	for range g.IntN(3) {
		option := readOptions[min(g.IntN(len(readOptions)), g.IntN(len(readOptions)))]
		options[option.name] = option.values[g.IntN(len(option.values))]
	}
	return options
}
