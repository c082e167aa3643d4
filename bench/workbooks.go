package main

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// benchWorkbooks compares a whole run that queries a workbook with pandas.read_excel in a warm process.
func benchWorkbooks() {
	config := mayfly.DefaultConfig()
	config.Limits.Timeout = 5 * time.Minute
	sandbox := open(config)
	defer sandbox.Close()

	data := writeSales(100_000)
	workbook := filepath.Join(data.dir, "sales.xlsx")
	native := startLineProcess(nil, python("bench/workbook.py", data.sales, workbook)...)
	defer native.stop()
	want := native.ask("wait") // This answer comes from the CSV file, once the workbook has been written.
	waitUntilHashesAreKept()

	var user string
	runAsUser := func() { same(strings.TrimSpace(groupBy.run(sandbox, user, workbook).Stdout), want) }
	runAsNewUser := func() {
		user = newUser()
		runAsUser()
	}
	samples := inTurns(3, 1, runAsNewUser, runAsUser, func() { same(native.ask("read"), want) })

	first, cached, pandas := samples[0].median(), samples[1].median(), samples[2].median()
	header("Read 100,000 rows of xlsx and", "mayfly, first time", "From the cache", "pandas with openpyxl",
		"pandas ÷ first", "pandas ÷ cached")
	row(groupBy.name, ms(first), ms(cached), ms(pandas), ratio(pandas, first), ratio(pandas, cached))
}
