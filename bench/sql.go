package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// Each of these is Python that takes a query, and prints what sql.py does when it is asked for the same.
const (
	// asTable leaves the whole result in the sandbox, as a Table.
	asTable = "import mayfly; print(len(mayfly.sql(%q)))"
	// asValues also makes a Python object of each cell.
	asValues = "import mayfly; t = mayfly.sql(%q); print(min(len(t[name]) for name in t.columns))"
	// asDigest gives the number of rows, and the sum of all numbers and of the lengths of all texts.
	asDigest = `import mayfly
t = mayfly.sql(%q)
total = sum(sum(map(len, t[name]) if t.types[name] == "text" else t[name]) for name in t.columns)
print(f"{len(t)} {total:.8g}")`
)

// sqlBench has mayfly, and sql.py in a process that has imported DuckDB and Polars.
type sqlBench struct {
	sandbox *mayfly.Sandbox
	native  *lineProcess
	paths   []string
}

// benchSQL compares mayfly.sql with DuckDB and Polars, on files of 1,000,000 rows.
func benchSQL() {
	config := withoutPool()
	config.Limits.Memory = 2 << 30
	config.Limits.Timeout = 5 * time.Minute
	sandbox := open(config)
	defer sandbox.Close()
	groups := writeGroups(1_000_000)
	sales := writeSales(1_000_000)
	waitUntilHashesAreKept()

	b := sqlBench{sandbox: sandbox, paths: []string{groups, sales.sales, sales.products}}
	b.native = startLineProcess(nil, python(append([]string{"bench/sql.py"}, b.paths...)...)...)
	defer b.native.stop()

	b.compare("Query", slices.Concat(groupByQuestions, salesQuestions))
	b.compare("Held-out query", heldOutQuestions)
	b.reportValues(groupByQuestions[len(groupByQuestions)-1])
	b.reportGrowth(sales, writeSales(10_000_000))
}

// writeGroups returns the path of a table like db-benchmark's for 100 groups: four keys of 100 values, two that have
// a value for every 100 rows, and three numbers.
func writeGroups(rows int) string {
	const few = 100
	path := filepath.Join(scratch, "groups", "x.csv")
	random := rand.New(rand.NewPCG(3, 4))
	upTo := func(most int) int { return 1 + random.IntN(most) }
	writeCSV(path, "id1,id2,id3,id4,id5,id6,v1,v2,v3", rows, func(int) string {
		texts := fmt.Sprintf("id%03d,id%03d,id%010d", upTo(few), upTo(few), upTo(rows/few))
		integers := fmt.Sprintf("%d,%d,%d", upTo(few), upTo(few), upTo(rows/few))
		return fmt.Sprintf("%s,%s,%d,%d,%.6f", texts, integers, upTo(5), upTo(15), 100*random.Float64())
	})
	return path
}

func (b sqlBench) run(code string, q question, user string, paths ...string) *mayfly.Result {
	return succeed(b.sandbox, mayfly.Request{Code: fmt.Sprintf(code, q.sql), Files: filesAt(paths...), User: user})
}

func (b sqlBench) ours(code string, q question, user string) string {
	return strings.TrimSpace(b.run(code, q, user, b.paths...).Stdout)
}

func (b sqlBench) theirs(library, wanted string, q question) string {
	return b.native.ask(string(must(json.Marshal([]string{library, wanted, q.sql}))))
}

func (b sqlBench) compare(title string, questions []question) {
	header(title, "Rows", "mayfly, first time", "From the cache", "DuckDB", "Polars",
		"First ÷ DuckDB", "Cached ÷ DuckDB")
	var firstRatios, cachedRatios, polarsRatios []float64
	for _, q := range questions {
		digest := b.theirs("duckdb", "digest", q)
		same(b.ours(asDigest, q, newUser()), digest)
		rows, _, _ := strings.Cut(digest, " ")

		var user, byPolars string
		runAsNewUser := func() {
			user = newUser()
			same(b.ours(asTable, q, user), rows)
		}
		samples := inTurns(3, 1,
			runAsNewUser,
			func() { same(b.ours(asTable, q, user), rows) },
			func() { same(b.theirs("duckdb", "table", q), rows) },
			func() { byPolars = b.theirs("polars", "table", q) })

		first, cached := samples[0].median(), samples[1].median()
		duck, polars := samples[2].median(), samples[3].median()
		firstRatios = append(firstRatios, float64(first)/float64(duck))
		cachedRatios = append(cachedRatios, float64(cached)/float64(duck))
		polarsCell := "cannot"
		if byPolars == rows {
			polarsCell = ms(polars)
			polarsRatios = append(polarsRatios, float64(first)/float64(polars))
		}
		row(q.name, rows, ms(first), ms(cached), ms(duck), polarsCell, ratio(first, duck), ratio(cached, duck))
	}
	paragraph("As geometric means, mayfly takes %.2f× DuckDB's time at first, and %.2f× from the cache. "+
		"At first it takes %.2f× Polars' time, on the %d that Polars can run.",
		geometricMean(firstRatios), geometricMean(cachedRatios), geometricMean(polarsRatios), len(polarsRatios))
}

func (b sqlBench) reportValues(q question) {
	var rows string
	samples := inTurns(3, 1,
		func() { rows = b.ours(asValues, q, newUser()) },
		func() { same(b.theirs("duckdb", "values", q), rows) })
	ours, duck := samples[0].median(), samples[1].median()
	paragraph("With a Python object for each cell of %s rows, %q takes %s at first, and DuckDB's `fetchall` %s: %s.",
		rows, q.name, ms(ours), ms(duck), ratio(ours, duck))
}

func (b sqlBench) reportGrowth(small, large salesData) {
	paragraph("At 10,000,000 rows the file is %.2f× the size.",
		float64(must(os.Stat(large.sales)).Size())/float64(must(os.Stat(small.sales)).Size()))
	header("At 10,000,000 rows", "First time", "Memory", "Growth of time", "Growth of memory")
	for _, q := range []question{salesQuestions[0], salesQuestions[4], salesQuestions[5]} {
		peakMemory := func(data salesData) int64 {
			return b.run(asTable, q, newUser(), data.sales, data.products).Usage.PeakMemoryBytes
		}
		var smallBytes, largeBytes int64
		samples := inTurns(3, 1,
			func() { smallBytes = peakMemory(small) },
			func() { largeBytes = peakMemory(large) })

		smallTime, largeTime := samples[0].median(), samples[1].median()
		row(q.name, ms(largeTime), fmt.Sprint(largeBytes>>20, " MiB"),
			ratio(largeTime, smallTime), fmt.Sprintf("%.2f×", float64(largeBytes)/float64(smallBytes)))
	}
}
