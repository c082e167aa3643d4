package main

import "github.com/mayfly-sandbox/mayfly"

// smallPrograms take so little time that the cost of a fresh sandbox shows.
func smallPrograms() []program {
	return []program{
		newProgram("`print(1)`", "print(1)", ""),
		newProgram("20 lines", readFile("bench/typical.py"), ""),
	}
}

// benchStart compares a fresh sandbox with a fresh native process.
func benchStart() {
	sandbox := open(mayfly.DefaultConfig())
	defer sandbox.Close()

	header("Code", "mayfly: median", "99th percentile", "Runs a second",
		"`python -I -S`: median", "Runs a second", "Ratio of rates")
	for _, p := range smallPrograms() {
		nativeWords := python("-I", "-S", "-c", p.Code)
		samples := inTurns(10, 100,
			func() { same(succeed(sandbox, mayfly.Request{Code: p.Code}).Stdout, p.want) },
			func() { output(nativeWords...) })
		ours, native := samples[0], samples[1]
		row(p.name, ms(ours.median()), ms(ours.p99()), perSecond(ours.mean()),
			ms(native.median()), perSecond(native.mean()), ratio(native.mean(), ours.mean()))
	}

	whole := timeEach(20, func() { same(output(currentBinary, "run", "-c", "print(1)"), "1\n") })
	paragraph("`mayfly run -c 'print(1)'` as a whole process: %s (median of 20).", ms(whole.median()))
}
