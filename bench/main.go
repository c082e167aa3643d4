// Command bench measures mayfly beside the alternatives, in turns and in one run, and
// prints Markdown tables. Run it with "make bench". docs/benchmarks.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var (
	pythonDir  = flag.String("python", "", "the folder that scripts/python.sh made")
	only       = flag.String("only", "", "run the sections that match this pattern")
	corpora    = flag.String("corpora", "", "the folder that holds humaneval/")
	chartPath  = flag.String("chart", "results/peers.svg", "where to write the chart")
	explain    = flag.Bool("explain", false, "say why a peer fails a program")
	workers    = flag.Int("contend", 0, "be mayfly's side of a comparison, with so many workers")
	scratch    string // a folder for this run
	dockerHost = must(testenv.Script("host"))
	ctx        = context.Background()
)

var sections = []struct {
	name string
	run  func()
}{
	{"start", startUp},
	{"cores", cores},
	{"cpu", cpuBound},
	{"peers", peers},
	{"memory", memory},
	{"deadline", deadline},
	{"container", container},
	{"csv", tables},
	{"notebook", notebooks},
	{"pandas", pandasInWasm},
	{"serve", serve},
	{"cluster", clustered},
}

func main() {
	flag.Parse()
	scratch = must(os.MkdirTemp("", "mayfly-bench-"))
	defer os.RemoveAll(scratch)
	must(0, errors.Join(os.Chmod(scratch, 0o755), os.Setenv("MAYFLY_STORE_DIR", scratch), os.Setenv("DOCKER_HOST", dockerHost)))
	if *workers > 0 {
		contend(*workers)
		return
	}
	info, _ := os.ReadFile("/proc/cpuinfo")
	_, model, _ := strings.Cut(regexp.MustCompile(`model name.*`).FindString(string(info)), ": ")
	fmt.Printf("%d cores of %s, %s/%s, %s\n", runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, section := range sections {
		if must(regexp.MatchString(*only, section.name)) {
			fmt.Printf("\n## %s\n", section.name)
			section.run()
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func header(titles ...string) {
	fmt.Println()
	row(titles...)
	fmt.Println(strings.Repeat("|---", len(titles)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
