//go:build conformance && data

package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// This file runs testdata/suite.py, and follows what it reports.

const (
	// A suite may take hours on a busy machine, so the usual limit on time applies to each of its tests.
	wholeSuiteTime = 6 * time.Hour
	slowTestTime   = 20 * time.Second
)

// runFiles starts a new instance after each test that ends one, which counts as a failure.
func runFiles(t *testing.T, engine engines.Engine, job engines.Job, files []string) suiteProgress {
	progress := suiteProgress{t: t, tally: tally{Failures: map[string]string{}}}
	for {
		ending := progress.runInstance(engine, job, files)
		switch {
		case progress.finished && progress.Passed == 0:
			t.Fatalf("no test passed: %s", ending)
		case progress.finished:
			return progress
		case progress.running == "":
			t.Fatalf("it ended outside a test: %s", ending)
		}
		progress.take(suiteEvent{Test: progress.running, State: "failed", Why: "it ended the guest: " + ending})
	}
}

// A suiteEvent is a line that the guest prints.
type suiteEvent struct{ Test, State, Why string }

// A suiteProgress is what testdata/suite.py has reported so far. It is the guest's standard output.
type suiteProgress struct {
	tally
	t         *testing.T
	started   int
	running   string // This is the test that has started and not ended, if there is one.
	startTime time.Time
	finished  bool
	drawings  []byte // These are the lines in which testdata/matplotlib_plugin.py has handed over vector files.
	file      fileProgress
	unread    []byte      // This is the start of a line.
	printed   []byte      // This is the rest of the output, which pytest and the tests printed.
	watchdog  *time.Timer // This ends an instance that has stopped reporting.
}

// A fileProgress counts the outcomes in the file that is being run.
type fileProgress struct {
	name      string
	startTime time.Time
	counts    map[string]int
}

// runInstance runs the tests that have not started yet, and describes how the instance ended.
func (p *suiteProgress) runInstance(engine engines.Engine, job engines.Job, files []string) string {
	ctx, cancel := context.WithCancel(p.t.Context())
	defer cancel()
	p.watchdog = time.AfterFunc(suiteLimits.Time, cancel)
	defer p.watchdog.Stop()

	var stderr bytes.Buffer
	job.Limits.Time = wholeSuiteTime
	job.Stdin = strings.NewReader(fmt.Sprintln(p.started, strings.Join(files, " ")))
	job.Stdout = p
	job.Stderr = &stderr
	outcome, err := engine.Run(ctx, job)
	if ctx.Err() != nil {
		return fmt.Sprintf("nothing was reported for %s", suiteLimits.Time)
	}
	check(err)
	return fmt.Sprintf("%s %+v %.2000s %.2000s", outcome.Status, outcome.Exception, &stderr, p.printed)
}

func (p *suiteProgress) Write(output []byte) (int, error) {
	p.unread = append(p.unread, output...)
	if !bytes.Contains(output, []byte("\n")) {
		return len(output), nil
	}
	end := bytes.LastIndexByte(p.unread, '\n') + 1
	for line := range bytes.Lines(p.unread[:end]) {
		p.read(line)
	}
	p.unread = p.unread[end:]
	return len(output), nil
}

func (p *suiteProgress) read(line []byte) {
	var event suiteEvent
	switch {
	case json.Unmarshal(line, &event) != nil, event.State == "":
		p.printed = append(p.printed, bytes.TrimLeft(line, ".sxFE\n")...) // pytest prints a letter for each test.
	case event.State == "drew":
		p.drawings = append(p.drawings, line...)
	default:
		p.watchdog.Reset(suiteLimits.Time)
		p.take(event)
	}
}

// take notes an event. It logs as it goes, so that a run that is interrupted still says how far it got.
func (p *suiteProgress) take(event suiteEvent) {
	name, _, _ := strings.Cut(event.Test, "::")
	if name != p.file.name {
		p.logFile()
		p.file = fileProgress{name: name, startTime: time.Now(), counts: map[string]int{}}
	}
	if p.running != "" && time.Since(p.startTime) > slowTestTime {
		p.t.Logf("slow: %s took %.0f s", p.running, time.Since(p.startTime).Seconds())
	}

	p.running = ""
	p.file.counts[event.State]++
	switch event.State {
	case "started":
		p.running = event.Test
		p.startTime = time.Now()
		p.started++
	case "passed":
		p.Passed++
	case "skipped":
		p.Skipped++
	case "failed":
		p.Failures[event.Test] = event.Why
		p.t.Logf("failed: %s: %s", event.Test, strings.Join(strings.Fields(event.Why), " "))
	case "finished":
		p.finished = true
	}
}

func (p *suiteProgress) logFile() {
	if p.file.name == "" {
		return
	}
	counts := p.file.counts
	p.t.Logf("%s: %d pass, %d skip themselves, and %d fail, in %.0f s", p.file.name,
		counts["passed"], counts["skipped"], counts["failed"], time.Since(p.file.startTime).Seconds())
}
