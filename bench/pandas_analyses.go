package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
)

// compareAnalyses times the scripts in a folder of bench/analyses, on files that are all in one folder. Those in
// held_out must not be tuned on.
func compareAnalyses(sandbox *mayfly.Sandbox, native *lineProcess, title, folder string, inputs []string) {
	header(title, "Native pandas", "wasm, the first time", "From the cache", "First ÷ native", "Cached ÷ native")
	var firstRatios, cachedRatios []float64
	for _, script := range must(filepath.Glob("bench/analyses/" + folder + "/*.py")) {
		request := mayfly.Request{Code: readFile(script), Files: filesAt(inputs...), Engine: mayfly.EngineWasm}
		var want string
		runInWasm := func() { same(succeed(sandbox, request).Stdout, want) }
		runAsNewUser := func() {
			request.User = newUser()
			runInWasm()
		}
		samples := inTurns(3, 1, func() { want = native.ask(asWarmJob(request.Code)) + "\n" }, runAsNewUser, runInWasm)

		theirs, first, cached := samples[0].median(), samples[1].median(), samples[2].median()
		firstRatios = append(firstRatios, float64(first)/float64(theirs))
		cachedRatios = append(cachedRatios, float64(cached)/float64(theirs))
		name := strings.ReplaceAll(strings.TrimSuffix(filepath.Base(script), ".py"), "_", " ")
		row(name, ms(theirs), ms(first), ms(cached), ratio(first, theirs), ratio(cached, theirs))
	}
	paragraph("As geometric means, wasm takes %.2f× native's time at first, and %.2f× from the cache.",
		geometricMean(firstRatios), geometricMean(cachedRatios))
}

func reportAnalyses(sandbox *mayfly.Sandbox, orders string) {
	groups := filepath.Join(filepath.Dir(orders), "x.csv")
	check(os.Rename(writeGroups(1_000_000), groups))
	waitUntilHashesAreKept()
	native := startWarmPython("native", orders)
	defer native.stop()

	compareAnalyses(sandbox, native, "Script", "tuned", []string{orders, groups})
	compareAnalyses(sandbox, native, "Held-out script", "held_out", []string{orders, groups})
}

// reportPandasGrowth runs a script that uses two columns, and one that uses all, under the default limits.
func reportPandasGrowth(sandbox *mayfly.Sandbox, small, large string) {
	waitUntilHashesAreKept()
	size := must(os.Stat(large)).Size()
	paragraph("At 10,000,000 rows the file has %d MiB, which is %.2f× the size.",
		size>>20, float64(size)/float64(must(os.Stat(small)).Size()))
	header("At 10,000,000 rows", "First time", "Memory", "Growth of time", "Growth of memory")
	for _, script := range []string{"sum_by_region", "filter_then_group"} {
		code := readFile("bench/analyses/tuned/" + script + ".py")
		peakMemory := func(input string) int64 {
			request := mayfly.Request{Code: code, Files: filesAt(input), Engine: mayfly.EngineWasm, User: newUser()}
			return succeed(sandbox, request).Usage.PeakMemoryBytes
		}
		var smallBytes, largeBytes int64
		samples := inTurns(3, 1, func() { smallBytes = peakMemory(small) }, func() { largeBytes = peakMemory(large) })

		smallTime, largeTime := samples[0].median(), samples[1].median()
		row(strings.ReplaceAll(script, "_", " "), ms(largeTime), fmt.Sprint(largeBytes>>20, " MiB"),
			ratio(largeTime, smallTime), fmt.Sprintf("%.2f×", float64(largeBytes)/float64(smallBytes)))
	}
}
