package main

import (
	"fmt"
	"path/filepath"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	tunedPrograms = "bench/programs/*.py"
	// Never profile these. They show whether a gain on the others holds for code in general.
	unseenPrograms = "bench/unseen/*.py"
)

// benchCPU compares programs that only compute with native Python.
func benchCPU() {
	sandbox := open(mayfly.DefaultConfig())
	defer sandbox.Close()

	compareComputing(sandbox, "Program", tunedPrograms)
	compareComputing(sandbox, "Program not tuned on", unseenPrograms)
}

func compareComputing(sandbox *mayfly.Sandbox, title, pattern string) {
	header(title, "mayfly", "Native", "Ratio")
	var ratios []float64
	for _, path := range must(filepath.Glob(pattern)) {
		request := mayfly.Request{Code: readFile(path)}
		var ourAnswer, nativeAnswer string
		samples := inTurns(3, 1,
			func() { ourAnswer = succeed(sandbox, request).Stdout },
			func() { nativeAnswer = output(python("-I", "-S", path)...) })
		same(ourAnswer, nativeAnswer)

		ours, native := samples[0].median(), samples[1].median()
		ratios = append(ratios, float64(ours)/float64(native))
		row(programName(path), ms(ours), ms(native), ratio(ours, native))
	}
	row("**geometric mean**", "", "", fmt.Sprintf("**%.2f×**", geometricMean(ratios)))
}
