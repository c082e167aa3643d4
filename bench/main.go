// Command bench measures mayfly beside the alternatives, in turns and in one run, and
// prints Markdown tables. Run it with "make bench". docs/benchmarks.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
)

var (
	pythonDir = flag.String("python", "", "the folder that scripts/python.sh made")
	only      = flag.String("only", "", "run the sections that match this pattern")
	ctx       = context.Background()
)

var sections = []struct {
	name string
	run  func()
}{
	{"start", startUp},
	{"cpu", cpuBound},
	{"memory", memory},
	{"deadline", deadline},
}

func main() {
	flag.Parse()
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
