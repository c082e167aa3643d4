package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

func peers() {
	var field []contender
	header("Contender", "Memory while a run sleeps", "Ends a loop that has 1 s after")
	for _, start := range entrants() {
		warmUp := []task{{"", "", peerLimit}} // which compiles, or makes a snapshot
		first := start()                      // so that the memory of a first compilation does not count
		first.run(warmUp)
		first.stop()
		before := processes()
		c := start()
		defer c.stop()
		c.run(warmUp)
		held := peakMiB(before, func() { same(c.run([]task{{"import time\ntime.sleep(2)", "", peerLimit}})[0].Failure, "") })
		spun := c.run([]task{{"while True: pass", "", time.Second}})[0]
		row(c.name, fmt.Sprintf("%.0f MiB", held), ms(spun.Took))
		field = append(field, c)
	}

	panels := []panel{
		latencies("print(1)", field, 10, 10, newProgram("", "print(1)", "")),
		latencies("20 lines", field, 10, 10, programs("bench/typical.py", "")...),
	}
	if problems := humanEval(); problems != nil {
		latencies("HumanEval", field, 1, 1, problems...)
	}
	panels = append(panels, againstNative("CPU-bound programs", field, programs("bench/programs/*.py", "")))

	folder := filepath.Dir(salesFiles(100_000)[0].Path)
	againstNative("CSV jobs on 100,000 rows", field, programs("bench/jobs/*.py", folder))
	header("The same with `mayfly.sql`, and no cache", "Median")
	for _, q := range queries {
		p := programs("bench/jobs/"+q[0]+".py", folder)[0]
		p.Code = fmt.Sprintf("import mayfly; print(round(*mayfly.sql(%q)[0].values()))", q[1])
		row(q[0], ms(race(field[:1], 5, 1, p)[0].median()))
	}

	must(0, os.MkdirAll(filepath.Dir(*chartPath), 0o755))
	must(0, os.WriteFile(*chartPath, []byte(chart(panels)), 0o644))
	fmt.Printf("\nThe chart is in %s.\n", *chartPath)
}

// race runs the programs on each contender in turn, and returns the times of the right
// answers. A turn is so many runs of a program, or ten times that if they are quick.
// A wrong answer of mayfly's stops the benchmark.
func race(field []contender, rounds, each int, work ...program) []sample {
	samples := make([]sample, len(field))
	for range rounds {
		for _, p := range work {
			for i, c := range field {
				attempts := c.run(slices.Repeat([]task{p.task}, each))
				if each > 1 && attempts[each-1].Took < 50*time.Millisecond {
					attempts = append(attempts, c.run(slices.Repeat([]task{p.task}, 9*each))...)
				}
				for _, a := range attempts {
					switch {
					case a.Failure == "" && a.Stdout == p.want:
						samples[i] = append(samples[i], a.Took)
					case i == 0:
						same(a.Stdout+a.Failure, p.want)
					case *explain:
						fmt.Fprintf(os.Stderr, "%s fails %s: %.100q %.200q\n", c.name, p.name, a.Stdout, a.Failure)
					}
				}
			}
		}
	}
	for _, s := range samples {
		slices.Sort(s)
	}
	return samples
}

func latencies(title string, field []contender, rounds, each int, work ...program) panel {
	header(title, "Right runs", "Median", "99th percentile", "Runs a second", "mayfly's rate over this")
	p, samples := panel{title: title + ", median"}, race(field, rounds, each, work...)
	for i, s := range samples {
		if len(s) == 0 {
			row(field[i].name, "none", "", "", "", "")
			p.bars = append(p.bars, bar{name: field[i].name, label: "cannot run it"})
			continue
		}
		row(field[i].name, strconv.Itoa(len(s)), ms(s.median()), ms(s.at(0.99)), perSecond(s.mean()), ratio(s.mean(), samples[0].mean()))
		p.bars = append(p.bars, bar{field[i].name, s.median().Seconds(), ms(s.median())})
	}
	return p
}

// againstNative prints each program's median, and the geometric mean of their ratios.
func againstNative(title string, field []contender, work []program) panel {
	titles, logs := []string{title}, make([][]float64, len(field))
	for _, c := range field {
		titles = append(titles, c.name)
	}
	header(titles...)
	for _, p := range work {
		cells, samples := []string{p.name}, race(field, 3, 1, p)
		for i, s := range samples {
			if len(s) == 0 {
				cells = append(cells, "fails")
				continue
			}
			cells = append(cells, ms(s.median()))
			logs[i] = append(logs[i], math.Log(s.median().Seconds()/samples[1].median().Seconds()))
		}
		row(cells...)
	}
	p, cells := panel{title: title + ", against native"}, []string{"**against native**"}
	for i, own := range logs {
		b := bar{name: field[i].name, value: 1, label: "none"}
		for _, log := range own {
			b.value *= math.Exp(log / float64(len(own)))
			b.label = fmt.Sprintf("%.2f×", b.value)
		}
		if len(own) == 0 {
			b.value = 0
		} else if len(own) < len(work) {
			b.label += fmt.Sprintf(" (%d of %d)", len(own), len(work))
		}
		p.bars, cells = append(p.bars, b), append(cells, "**"+b.label+"**")
	}
	row(cells...)
	return p
}
