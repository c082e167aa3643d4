package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// This file reads Linux's /proc. A process is named by its folder there.

// procField returns the value on a line "NAME: VALUE", or "" if there is none, as when the process has ended.
func procField(path, name string) string {
	content, _ := os.ReadFile(path)
	found := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)`).FindSubmatch(content)
	if found == nil {
		return ""
	}
	return string(found[1])
}

// procMiB returns a field that is given in kB.
func procMiB(path, name string) (float64, error) {
	kib, err := strconv.ParseFloat(strings.TrimSuffix(procField(path, name), " kB"), 64)
	return kib / 1024, err
}

func processorModel() string {
	return procField("/proc/cpuinfo", "model name")
}

// privateMiB is the resident memory of a process that no file backs.
func privateMiB(pid int) float64 {
	return must(procMiB(fmt.Sprintf("/proc/%d/status", pid), "RssAnon"))
}

// processorTime is what the processes have used so far.
func processorTime(processes ...*testenv.Process) time.Duration {
	const (
		tick = 10 * time.Millisecond
		// These count the fields that follow the program's name.
		userField   = 11
		systemField = 12
	)
	var used time.Duration
	for _, process := range processes {
		_, afterName, _ := strings.Cut(readFile(fmt.Sprintf("/proc/%d/stat", process.Pid())), ") ")
		fields := strings.Fields(afterName)
		ticks := must(strconv.Atoi(fields[userField])) + must(strconv.Atoi(fields[systemField]))
		used += time.Duration(ticks) * tick
	}
	return used
}

func allProcesses() []string {
	return must(filepath.Glob("/proc/[0-9]*"))
}

// isOurs is true of this process's descendants, and of a container's processes.
func isOurs(process string) bool {
	status := process + "/status"
	if strings.HasPrefix(procField(status, "Name"), "containerd-shim") {
		return true
	}
	parent := procField(status, "PPid")
	if parent == "" {
		return false
	}
	return parent == strconv.Itoa(os.Getpid()) || isOurs("/proc/"+parent)
}

// peakMiB is the most memory that our processes, except the ignored ones, held during the work.
func peakMiB(ignored []string, work func()) float64 {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()

	var peak float64
	for {
		select {
		case <-done:
			return peak
		case <-time.After(200 * time.Millisecond):
			peak = max(peak, heldMiB(ignored))
		}
	}
}

// heldMiB adds up proportional set sizes, so a page that several processes share counts once.
func heldMiB(ignored []string) float64 {
	var sum float64
	for _, process := range allProcesses() {
		if slices.Contains(ignored, process) || !isOurs(process) {
			continue
		}
		held, _ := procMiB(process+"/smaps_rollup", "Pss") // A process that has ended holds nothing.
		sum += held
	}
	return sum
}
