package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func startUp() {
	sandbox := open(mayfly.DefaultConfig())
	defer sandbox.Close()
	header("Code", "mayfly: median", "99th percentile", "Runs a second", "`python -I -S`: median", "Runs a second", "Ratio of rates")
	for _, work := range [][2]string{{"`print(1)`", "print(1)"}, {"20 lines", string(must(os.ReadFile("bench/typical.py")))}} {
		native := python("-I", "-S", "-c", work[1])
		want := output(native...)
		s := inTurns(10, 100, func() { same(succeed(sandbox, mayfly.Request{Code: work[1]}).Stdout, want) }, func() { output(native...) })
		row(work[0], ms(s[0].median()), ms(s[0].at(0.99)), perSecond(s[0].mean()), ms(s[1].median()), perSecond(s[1].mean()), ratio(s[1].mean(), s[0].mean()))
	}
	whole := inTurns(1, 20, func() { same(output("bin/mayfly", "run", "-c", "print(1)"), "1\n") })[0]
	fmt.Printf("\n`mayfly run -c 'print(1)'` as a whole process: %s (median of 20).\n", ms(whole.median()))
}

func cpuBound() {
	sandbox := open(mayfly.DefaultConfig())
	defer sandbox.Close()
	header("Program", "mayfly", "Native", "Ratio")
	names, logs := must(filepath.Glob("bench/programs/*.py")), 0.0
	for _, name := range names {
		var ours, theirs string
		code := string(must(os.ReadFile(name)))
		s := inTurns(3, 1,
			func() { ours = succeed(sandbox, mayfly.Request{Code: code}).Stdout },
			func() { theirs = output(python("-I", "-S", name)...) })
		same(ours, theirs)
		logs += math.Log(float64(s[0].median()) / float64(s[1].median()))
		row(strings.TrimSuffix(filepath.Base(name), ".py"), ms(s[0].median()), ms(s[1].median()), ratio(s[0].median(), s[1].median()))
	}
	row("**geometric mean**", "", "", fmt.Sprintf("**%.2f×**", math.Exp(logs/float64(len(names)))))
}

// residentMiB reads a line of this process's status, such as RssAnon.
func residentMiB(field string) float64 {
	debug.FreeOSMemory()
	return must(strconv.ParseFloat(fieldOf("/proc/self/status", field), 64)) / 1024
}

func memory() {
	const held = 100
	sandbox := open(mayfly.DefaultConfig())
	defer sandbox.Close()
	idle := residentMiB("RssAnon")
	var printed, ended sync.WaitGroup
	release, w := must2(os.Pipe())
	for range held {
		printed.Add(1)
		done := sync.OnceFunc(printed.Done)
		ended.Go(func() {
			succeed(sandbox, mayfly.Request{Code: "print(1); open(0).read()", StdinReader: release, Stream: func(mayfly.Event) { done() }})
		})
	}
	printed.Wait()
	busy := residentMiB("RssAnon")
	must(0, w.Close())
	ended.Wait()
	fmt.Printf("\nPrivate memory: %.1f MiB for each of %d small runs held open, over %.0f MiB for the process.\n", (busy-idle)/held, held, idle)
}

func must2[A, B any](a A, b B, err error) (A, B) { return a, must(b, err) }

func deadline() {
	const limit = 200 * time.Millisecond
	sandbox := open(mayfly.DefaultConfig())
	defer sandbox.Close()
	header("Code", "Late by, at worst of 10")
	for _, code := range []string{
		"while True: pass", "sum(range(10**12))", "n = 10**8; 7**n", "import re; re.match('(a+)+$', 'a' * 64 + 'b')",
		"import time; time.sleep(9)", "while True: b'x' * (400 << 20)", "while True: __import__('os').write(2, b'/a/b A=1 ' * 9999)",
	} {
		s := inTurns(1, 10, func() {
			same(string(must(sandbox.Run(ctx, mayfly.Request{Code: code, Timeout: limit})).Status), "timeout")
		})
		row("`"+code+"`", ms(s[0].at(1)-limit))
	}
}
