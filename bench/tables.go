package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// queries each give one number, by which all contenders are checked against each other.
var queries = [][2]string{
	{"group-by", "SELECT max(revenue) FROM (SELECT region, sum(units * price) AS revenue FROM sales GROUP BY region) AS t"},
	{"filter", "SELECT sum(units) FROM sales WHERE price > 450 AND region = 'north'"},
	{"top-N", "SELECT sum(price) FROM (SELECT price FROM sales ORDER BY price DESC LIMIT 10) AS t"},
	{"join", "SELECT sum(units * weight) FROM sales JOIN products USING (product)"},
}

// salesFiles writes a made-up table of 37 bytes a row, and one to join it with.
func salesFiles(rows int) []mayfly.File {
	dir := filepath.Join(scratch, fmt.Sprint(rows))
	files := []mayfly.File{{Path: dir + "/sales.csv"}, {Path: dir + "/products.csv"}}
	if os.Mkdir(dir, 0o755) != nil {
		return files
	}
	random, regions := rand.New(rand.NewPCG(1, 2)), strings.Fields("north south east west centre coast hills isles")
	write := func(path, header string, rows int, row func(int) string) {
		file := must(os.Create(path))
		w := bufio.NewWriter(file)
		must(w.WriteString(header))
		for i := range rows {
			must(w.WriteString(row(i)))
		}
		must(must(0, w.Flush()), file.Close())
	}
	write(files[0].Path, "id,day,region,product,units,price\n", rows, func(i int) string {
		return fmt.Sprintf("%d,2024-%02d-%02d,%s,%d,%d,%.2f\n", i, 1+random.IntN(12), 1+random.IntN(28), regions[random.IntN(8)], random.IntN(500), 1+random.IntN(20), 500*random.Float64())
	})
	write(files[1].Path, "product,weight\n", 500, func(i int) string { return fmt.Sprintf("%d,%d\n", i, 1+i%9) })
	time.Sleep(2100 * time.Millisecond) // a file that has only just changed is hashed on every run
	return files
}

// A warmPeer is a process that answers a line with a line.
type warmPeer struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startPeer(command ...string) *warmPeer {
	s := &warmPeer{Cmd: exec.CommandContext(ctx, command[0], command[1:]...)}
	s.in, s.out, s.Stderr = must(s.StdinPipe()), bufio.NewReader(must(s.StdoutPipe())), os.Stderr
	must(0, s.Start())
	return s
}

func (s *warmPeer) ask(line string) string {
	must(fmt.Fprintln(s.in, line))
	return strings.TrimSpace(must(s.out.ReadString('\n')))
}

func (s *warmPeer) stop() { must(must(0, s.in.Close()), s.Wait()) }

func tables() {
	config := mayfly.DefaultConfig()
	config.Limits.Memory, config.Limits.Timeout = 2<<30, 5*time.Minute
	sandbox, files := open(config), salesFiles(1_000_000)
	defer sandbox.Close()
	users := 0
	query := func(files []mayfly.File, sql string, cached bool) *mayfly.Result {
		if !cached { // each user has a cache of its own
			users++
		}
		code := fmt.Sprintf("import mayfly; round(*mayfly.sql(%q)[0].values())", sql)
		return succeed(sandbox, mayfly.Request{Code: code, Files: files, User: fmt.Sprint(users)})
	}
	peers := startPeer(python("bench/frames.py", filepath.Dir(files[0].Path))...)
	defer peers.stop()
	peers.ask("pandas\tread")

	file := must(os.Open(files[0].Path))
	defer file.Close()
	s := inTurns(7, 1, func() { peers.ask("pandas\tread") }, func() {
		must(table.Read(ctx, file, must(file.Stat()).Size(), table.Options{}, &table.Budget{Limit: 2 << 30}))
	})
	fmt.Printf("\nThe reader alone takes %s for 1,000,000 rows, and `pandas.read_csv` %s: %s faster.\n", ms(s[1].median()), ms(s[0].median()), ratio(s[0].median(), s[1].median()))

	header("Read and", "mayfly, first time", "From the cache", "pandas", "DuckDB", "Polars", "First ÷ pandas", "Cached ÷ pandas")
	for _, q := range queries {
		want := peers.ask("pandas\t" + q[0])
		native := func(name string) func() { return func() { same(peers.ask(name+"\t"+q[0]+"\t"+q[1]), want) } }
		s := inTurns(5, 1, func() { same(query(files, q[1], false).Value.Text, want) }, func() { query(files, q[1], true) }, native("pandas"), native("duckdb"), native("polars"))
		row(q[0], ms(s[0].median()), ms(s[1].median()), ms(s[2].median()), ms(s[3].median()), ms(s[4].median()), ratio(s[0].median(), s[2].median()), ratio(s[1].median(), s[2].median()))
	}

	var memory [2]int64
	big := salesFiles(10_000_000)
	s = inTurns(3, 1,
		func() { memory[0] = query(files, queries[0][1], false).Usage.PeakMemoryBytes },
		func() { memory[1] = query(big, queries[0][1], false).Usage.PeakMemoryBytes })
	fmt.Printf("\nAt 10,000,000 rows the group-by takes %s and %d MiB: %s the time and %.2f× the memory.\n",
		ms(s[1].median()), memory[1]>>20, ratio(s[1].median(), s[0].median()), float64(memory[1])/float64(memory[0]))

	if small := salesFiles(1000)[:1]; hasDocker() {
		ours := inTurns(1, 500, func() { query(small, queries[0][1], false) })[0].mean()
		theirs := inTurns(1, 4, func() { output(dockerRun(pandasJob, small[0].Path)...) })[0].mean()
		fmt.Printf("\nOn 1,000 rows, with no cache: %s analyses a second, against %s for `docker run --runtime runsc` with pandas: %s.\n",
			perSecond(ours), perSecond(theirs), ratio(theirs, ours))
	}
}
