package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// A sample is sorted.
type sample []time.Duration

func (s sample) at(share float64) time.Duration { return s[int(math.Ceil(share*float64(len(s))))-1] }
func (s sample) median() time.Duration          { return s.at(0.5) }

func (s sample) mean() (sum time.Duration) {
	for _, d := range s {
		sum += d
	}
	return sum / time.Duration(len(s))
}

// inTurns times each contender so many times in a row, for so many rounds, so that a
// noisy minute falls on all alike.
func inTurns(rounds, each int, contenders ...func()) []sample {
	samples := make([]sample, len(contenders))
	for range rounds {
		for i, contender := range contenders {
			for range each {
				began := time.Now()
				contender()
				samples[i] = append(samples[i], time.Since(began))
			}
		}
	}
	for _, s := range samples {
		slices.Sort(s)
	}
	return samples
}

func ms(d time.Duration) string {
	value := float64(d) / float64(time.Millisecond)
	return fmt.Sprintf("%.*f ms", max(0, 2-int(math.Floor(math.Log10(max(value, 0.1))))), value)
}

func ratio(a, b time.Duration) string  { return fmt.Sprintf("%.2f×", float64(a)/float64(b)) }
func perSecond(d time.Duration) string { return fmt.Sprintf("%.1f", float64(time.Second)/float64(d)) }

// open starts a sandbox that keeps an audit trail, as the command does.
func open(config mayfly.Config) *mayfly.Sandbox {
	config.Store.Dir, config.GVisor.Host = scratch, dockerHost
	return must(mayfly.New(ctx, config))
}

// succeed runs the request, and stops the benchmark unless it works.
func succeed(sandbox *mayfly.Sandbox, request mayfly.Request) *mayfly.Result {
	result := must(sandbox.Run(ctx, request))
	if result.Error != nil {
		panic(fmt.Sprintf("%s: %+v", result.Status, result.Error))
	}
	return result
}

func output(command ...string) string {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	return string(must(cmd.Output()))
}

// python is the command for native CPython.
func python(args ...string) []string {
	return append(strings.Fields(string(must(os.ReadFile(*pythonDir+"/command")))), args...)
}

func same(a, b string) {
	if a != b {
		panic(fmt.Sprintf("the answers differ: %.200q and %.200q", a, b))
	}
}
