package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// benchPeers compares mayfly with other sandboxes, and draws the chart.
func benchPeers() {
	starters := contenderStarters()
	header("Contender", "Memory while a run sleeps", "Ends a loop that has 1 s after")
	var all []contender
	for _, start := range starters {
		c := startAndExamine(start)
		defer c.stop()
		all = append(all, c)
	}

	panels := []panel{
		compareLatencies("print(1)", all, 10, 10, newProgram("", "print(1)", "")),
		compareLatencies("20 lines", all, 10, 10, readPrograms("bench/typical.py", "")...),
	}
	if problems := humanEval(); problems != nil {
		compareLatencies("HumanEval", all, 1, 1, problems...)
	}
	panels = append(panels, compareWithNative("CPU-bound programs", all, readPrograms(tunedPrograms, "")))
	compareWithNative("CPU-bound programs not tuned on", all, readPrograms(unseenPrograms, ""))

	folder := writeSales(100_000).dir
	compareWithNative("CSV jobs on 100,000 rows", all, readPrograms("bench/jobs/*.py", folder))
	header("The same with `mayfly.sql`, and no cache", "Median")
	for _, q := range queries {
		p := readPrograms("bench/jobs/"+q.name+".py", folder)[0]
		p.Code = q.code()
		samples := race([]contender{all[mayflyIndex]}, 5, 1, p)
		row(q.name, ms(samples[0].median()))
	}

	check(os.MkdirAll(filepath.Dir(*chartPath), 0o755))
	check(os.WriteFile(*chartPath, []byte(chart(panels)), 0o644))
	paragraph("The chart is in %s.", *chartPath)
}

// startAndExamine starts a contender, and prints its memory and how soon its time limit ends a loop.
func startAndExamine(start func() contender) contender {
	// A first run may compile, or make a snapshot. That happens in a process of its own, whose memory does not count.
	nothing := task{Limit: programLimit}
	first := start()
	first.runOne(nothing)
	first.stop()

	others := allProcesses()
	c := start()
	c.runOne(nothing)
	held := peakMiB(others, func() {
		slept := c.runOne(task{Code: "import time\ntime.sleep(2)", Limit: programLimit})
		same(slept.Failure, "")
	})
	spun := c.runOne(task{Code: "while True: pass", Limit: time.Second})
	row(c.name, fmt.Sprintf("%.0f MiB", held), ms(spun.Took))
	return c
}

// race runs the programs on each contender in turn, and returns the times of each one's right answers.
// A wrong answer of mayfly's stops the benchmark.
func race(contenders []contender, rounds, each int, programs ...program) []sample {
	samples := make([]sample, len(contenders))
	for range rounds {
		for _, p := range programs {
			for i, c := range contenders {
				for _, a := range takeTurn(c, p, each) {
					switch {
					case a.Failure == "" && a.Stdout == p.want:
						samples[i] = append(samples[i], a.Took)
					case i == mayflyIndex:
						same(a.Stdout+a.Failure, p.want)
					case *explain:
						fmt.Fprintf(os.Stderr, "%s fails %s: %.100q %.200q\n", c.name, p.name, a.Stdout, a.Failure)
					}
				}
			}
		}
	}
	return samples
}

// takeTurn runs a program so many times. If that is more than once and they are quick, it does ten times as many.
func takeTurn(c contender, p program, count int) []attempt {
	const quick = 50 * time.Millisecond
	attempts := c.run(slices.Repeat([]task{p.task}, count))
	if count == 1 || attempts[count-1].Took >= quick {
		return attempts
	}
	more := c.run(slices.Repeat([]task{p.task}, 9*count))
	return append(attempts, more...)
}

// compareLatencies prints a row for each contender, over all the programs.
func compareLatencies(title string, contenders []contender, rounds, each int, programs ...program) panel {
	header(title, "Right runs", "Median", "99th percentile", "Runs a second", "mayfly's rate over this")
	samples := race(contenders, rounds, each, programs...)

	var bars []bar
	for i, times := range samples {
		name := contenders[i].name
		if len(times) == 0 {
			row(name, "none", "", "", "", "")
			bars = append(bars, bar{name: name, label: "cannot run it"})
			continue
		}
		row(name, strconv.Itoa(len(times)), ms(times.median()), ms(times.p99()),
			perSecond(times.mean()), ratio(times.mean(), samples[mayflyIndex].mean()))
		bars = append(bars, bar{name: name, value: times.median().Seconds(), label: ms(times.median())})
	}
	return panel{title: title + ", median", bars: bars}
}

// compareWithNative prints each program's medians, and the geometric mean of their ratios to native Python's.
func compareWithNative(title string, contenders []contender, programs []program) panel {
	titles := []string{title}
	for _, c := range contenders {
		titles = append(titles, c.name)
	}
	header(titles...)

	ratios := make([][]float64, len(contenders))
	for _, p := range programs {
		samples := race(contenders, 3, 1, p)
		native := samples[nativeIndex].median()
		cells := []string{p.name}
		for i, times := range samples {
			if len(times) == 0 {
				cells = append(cells, "fails")
				continue
			}
			cells = append(cells, ms(times.median()))
			ratios[i] = append(ratios[i], float64(times.median())/float64(native))
		}
		row(cells...)
	}

	var bars []bar
	cells := []string{"**against native**"}
	for i, c := range contenders {
		b := meanRatioBar(c.name, ratios[i], len(programs))
		bars = append(bars, b)
		cells = append(cells, "**"+b.label+"**")
	}
	row(cells...)
	return panel{title: title + ", against native", bars: bars}
}

// meanRatioBar sums up a contender, which has a ratio for each program that it could run.
func meanRatioBar(name string, ratios []float64, programCount int) bar {
	if len(ratios) == 0 {
		return bar{name: name, label: "none"}
	}
	mean := geometricMean(ratios)
	label := fmt.Sprintf("%.2f×", mean)
	if len(ratios) < programCount {
		label += fmt.Sprintf(" (%d of %d)", len(ratios), programCount)
	}
	return bar{name: name, value: mean, label: label}
}
