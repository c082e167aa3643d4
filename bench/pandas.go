package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

const ordersJob = "import pandas as pd; print(pd.read_csv('orders.csv').groupby('region')['price'].sum().round().to_dict())"

// writeOrders returns the path of a new file of so many rows.
func writeOrders(rows int) string {
	random, regions := rand.New(rand.NewPCG(1, 2)), strings.Fields("north south east west centre islands")
	var text strings.Builder
	text.WriteString("id,day,region,product,units,price\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,2024-%02d-%02d,%s,p%d,%d,%.2f\n", i, 1+random.IntN(12), 1+random.IntN(28),
			regions[random.IntN(len(regions))], random.IntN(500), 1+random.IntN(20), 100*random.Float64())
	}
	path := filepath.Join(scratch, fmt.Sprint("orders-", rows), "orders.csv")
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(text.String()), 0o644))
	return path
}

// warmProcess starts bench/warm.py, and returns a function that runs the job in it, and one that ends it.
func warmProcess(kind, input string) (job func() string, stop func()) {
	command := python("bench/warm.py", kind, *pythonDir+"/peers", filepath.Dir(input))
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	requests, answers := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	job = func() string {
		must(fmt.Fprintln(requests, ordersJob))
		return must(answers.ReadString('\n'))
	}
	job() // which imports, or compiles
	return job, func() { _, _ = requests.Close(), cmd.Wait() }
}

func pandasInWasm() {
	if !cpython.Data.Present(must(cpython.Dir(""))) {
		fmt.Println("\nSKIPPED: it needs \"make data\".")
		return
	}
	config := mayfly.DefaultConfig()
	config.GVisor.Pool = 0
	sandbox := open(config)
	defer sandbox.Close()
	compareOrders(sandbox, 1_000, 30)
	compareOrders(sandbox, 1_000_000, 1)
}

// compareOrders times the job on a file of so many rows, so many times in each turn.
func compareOrders(sandbox *mayfly.Sandbox, rows, each int) {
	input := writeOrders(rows)
	native, stopNative := warmProcess("native", input)
	defer stopNative()
	peer, stopPeer := warmProcess("wasi-python", input)
	defer stopPeer()
	want, users := native(), 0
	on := func(engine, user string) {
		same(succeed(sandbox, mayfly.Request{Code: ordersJob, Files: []mayfly.File{{Path: input}}, Engine: engine, User: user}).Stdout, want)
	}
	on(mayfly.EngineWasm, "")
	names := []string{"native pandas, in a warm process", "wasm, the first time", "wasm, from the cache"}
	samples := inTurns(7, each,
		func() { native() },
		func() { users++; on(mayfly.EngineWasm, fmt.Sprint("user", users)) }, // each user has a cache of their own
		func() { on(mayfly.EngineWasm, "") })

	names = append(names, "`wasi-python`, in a warm process", "`mayfly run`, as a whole process")
	slower := []func(){
		func() { same(peer(), want) },
		func() { same(output("bin/mayfly", "run", "--file", input, "-c", ordersJob), want) },
	}
	if hasDocker() {
		names = append(names, "gvisor engine, with no pool", "`docker run --runtime runsc`")
		slower = append(slower, func() { on(mayfly.EngineGVisor, "") }, func() { same(output(dockerRun(ordersJob, input)...), want) },
			func() { time.Sleep(500 * time.Millisecond) }) // or the next would pay for the teardown
	}
	samples = append(samples, inTurns(5, 1, slower...)...)

	header(fmt.Sprintf("Read and group %d rows", rows), "Median", "Against native", "Runs a second, back to back")
	for i, name := range names {
		row(name, ms(samples[i].median()), ratio(samples[i].median(), samples[0].median()), perSecond(samples[i].mean()))
	}
}
