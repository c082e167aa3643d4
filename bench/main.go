// Command bench measures mayfly beside the alternatives, in turns and in one run, and prints Markdown tables.
// Run it with "make bench". docs/benchmarks.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var (
	pythonDir      = flag.String("python", "", "the folder that scripts/python.sh made")
	only           = flag.String("only", "", "run the sections that match this pattern")
	corpora        = flag.String("corpora", "", "the folder that holds humaneval/")
	chartPath      = flag.String("chart", "results/peers.svg", "where to write the chart")
	explain        = flag.Bool("explain", false, "say why a peer fails a program")
	workers        = flag.Int("contend", 0, "be mayfly's side of a comparison, with so many workers")
	releasedBinary = flag.String("released", "", "the released command, for the section release")
	releasedImage  = flag.String("released-image", defaultImage, "the image that the released command runs")
	releaseTime    = flag.Duration("release-time", 210*time.Second, "how long the section release measures for")
	isolationTime  = flag.Duration("isolation-time", 65*time.Second, "how long the section isolation measures for")
	onlyWorkloads  = flag.String("workloads", "", "in those two sections, measure the rows that match this pattern")
)

// currentBinary is the command that "make build" made from this tree.
const currentBinary = "bin/mayfly"

var (
	// scratch is a folder that lasts as long as this process.
	scratch string
	// dockerHost is the address of the Docker that "make gvisor-up" starts.
	dockerHost string
	ctx        = context.Background()
)

var sections = []struct {
	name string
	run  func()
}{
	{name: "start", run: benchStart},
	{name: "cores", run: benchCores},
	{name: "cpu", run: benchCPU},
	{name: "peers", run: benchPeers},
	{name: "memory", run: benchMemory},
	{name: "deadline", run: benchDeadline},
	{name: "container", run: benchContainer},
	{name: "csv", run: benchTables},
	{name: "sql", run: benchSQL},
	{name: "xlsx", run: benchWorkbooks},
	{name: "notebook", run: benchNotebooks},
	{name: "pandas", run: benchPandas},
	{name: "arrays", run: benchArrays},
	{name: "charts", run: benchCharts},
	{name: "science", run: benchScience},
	{name: "serve", run: benchServe},
	{name: "kernels", run: benchKernels},
	{name: "tools", run: benchTools},
	{name: "isolation", run: benchIsolation},
	{name: "isolation-keys", run: benchIsolationKeys},
	{name: "cluster", run: benchCluster},
	{name: "release", run: benchRelease},
}

func main() {
	flag.Parse()
	dockerHost = must(testenv.Script("host"))
	scratch = must(os.MkdirTemp("", "mayfly-bench-"))
	defer os.RemoveAll(scratch)

	// A container's user has to reach the inputs in it.
	check(os.Chmod(scratch, 0o755))
	check(os.Setenv("MAYFLY_STORE_DIR", scratch))
	check(os.Setenv("DOCKER_HOST", dockerHost))
	if *workers > 0 {
		contend(*workers)
		return
	}

	fmt.Printf("%d cores of %s, %s/%s, %s\n",
		runtime.NumCPU(), processorModel(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	chosen := must(regexp.Compile(*only))
	for _, section := range sections {
		if chosen.MatchString(section.name) {
			fmt.Printf("\n## %s\n", section.name)
			section.run()
		}
	}
}
