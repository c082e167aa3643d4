package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// A query gives one number, by which all contenders are checked against each other. Its name is also that of a file
// in jobs/, and of a job in frames.py, which do the same without SQL.
type query struct {
	name string
	sql  string
}

var (
	groupBy = query{
		name: "group-by",
		sql:  "SELECT max(revenue) FROM (SELECT region, sum(units * price) AS revenue FROM sales GROUP BY region) AS t",
	}
	queries = []query{
		groupBy,
		{name: "filter", sql: "SELECT sum(units) FROM sales WHERE price > 450 AND region = 'north'"},
		{name: "top-N", sql: "SELECT sum(price) FROM (SELECT price FROM sales ORDER BY price DESC LIMIT 10) AS t"},
		{name: "join", sql: "SELECT sum(units * weight) FROM sales JOIN products USING (product)"},
	}
)

// code returns Python that prints the query's number, rounded.
func (q query) code() string {
	return fmt.Sprintf("import mayfly; print(round(*mayfly.sql(%q)[0].values()))", q.sql)
}

// run runs the query in the sandbox, as the user, on the tables at the paths.
func (q query) run(sandbox *mayfly.Sandbox, user string, paths ...string) *mayfly.Result {
	return succeed(sandbox, mayfly.Request{Code: q.code(), Files: filesAt(paths...), User: user})
}

// nativeFrames is frames.py, in a process that has imported pandas, DuckDB and Polars.
type nativeFrames struct{ *lineProcess }

func startNativeFrames(data salesData) nativeFrames {
	native := nativeFrames{startLineProcess(nil, python("bench/frames.py", data.dir)...)}
	native.readWithPandas() // This waits for the imports.
	return native
}

func (n nativeFrames) readWithPandas() {
	n.ask("pandas\tread")
}

func (n nativeFrames) answer(library string, q query) string {
	return n.ask(library + "\t" + q.name + "\t" + q.sql)
}

// benchTables compares the CSV reader and mayfly.sql with native libraries.
func benchTables() {
	config := mayfly.DefaultConfig()
	config.Limits.Memory = 2 << 30
	config.Limits.Timeout = 5 * time.Minute
	sandbox := open(config)
	defer sandbox.Close()
	data := writeSales(1_000_000)
	native := startNativeFrames(data)
	defer native.stop()

	reportReader(native, data)
	header("Read and", "mayfly, first time", "From the cache", "pandas", "DuckDB", "Polars",
		"First ÷ pandas", "Cached ÷ pandas")
	for _, q := range queries {
		reportQuery(sandbox, native, data, q)
	}
	if hasDocker() {
		reportSmallTable(sandbox, writeSales(1000))
	}
}

func reportReader(native nativeFrames, data salesData) {
	file := must(os.Open(data.sales))
	defer file.Close()
	size := must(file.Stat()).Size()
	read := func() { must(table.Read(ctx, file, size, table.Options{}, &table.Budget{Limit: 2 << 30})) }

	samples := inTurns(7, 1, native.readWithPandas, read)
	pandas, ours := samples[0].median(), samples[1].median()
	paragraph("The reader alone takes %s for 1,000,000 rows, and `pandas.read_csv` %s: %s faster.",
		ms(ours), ms(pandas), ratio(pandas, ours))
}

func reportQuery(sandbox *mayfly.Sandbox, native nativeFrames, data salesData, q query) {
	want := native.answer("pandas", q)
	var user string
	runAsUser := func() {
		result := q.run(sandbox, user, data.sales, data.products)
		same(strings.TrimSpace(result.Stdout), want)
	}
	runAsNewUser := func() {
		user = newUser()
		runAsUser()
	}

	samples := inTurns(5, 1,
		runAsNewUser,
		runAsUser,
		func() { same(native.answer("pandas", q), want) },
		func() { same(native.answer("duckdb", q), want) },
		func() { same(native.answer("polars", q), want) })
	cells := []string{q.name}
	for _, times := range samples {
		cells = append(cells, ms(times.median()))
	}
	first, cached, pandas := samples[0].median(), samples[1].median(), samples[2].median()
	row(append(cells, ratio(first, pandas), ratio(cached, pandas))...)
}

func reportSmallTable(sandbox *mayfly.Sandbox, data salesData) {
	ours := timeEach(500, func() { groupBy.run(sandbox, newUser(), data.sales) }).mean()
	docker := timeEach(4, func() { outputInDocker(pandasJob, data.sales) }).mean()
	paragraph("On 1,000 rows, with no cache: %s analyses a second, "+
		"against %s for `docker run --runtime runsc` with pandas: %s.",
		perSecond(ours), perSecond(docker), ratio(docker, ours))
}
