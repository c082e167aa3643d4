package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func processes() []string { return must(filepath.Glob("/proc/[0-9]*")) }

// fieldOf reads a line of a file in /proc, or gives "" if the process has ended.
func fieldOf(path, name string) string {
	content, _ := os.ReadFile(path)
	if found := regexp.MustCompile(`(?m)^` + name + `:\s*(\S+)`).FindSubmatch(content); found != nil {
		return string(found[1])
	}
	return ""
}

// ours is true of this process's descendants, and of a container's processes.
func ours(process string) bool {
	parent := fieldOf(process+"/status", "PPid")
	return parent == strconv.Itoa(os.Getpid()) || strings.HasPrefix(fieldOf(process+"/status", "Name"), "containerd-shim") ||
		parent != "" && ours("/proc/"+parent)
}

// peakMiB is the most that our processes, but for the old ones, held while it waited.
// A page that several share counts once.
func peakMiB(old []string, wait func()) (peak float64) {
	done := make(chan struct{})
	go func() { wait(); close(done) }()
	for {
		select {
		case <-done:
			return peak
		case <-time.After(200 * time.Millisecond):
		}
		var sum float64
		for _, process := range processes() {
			if !slices.Contains(old, process) && ours(process) {
				kib, _ := strconv.ParseFloat(fieldOf(process+"/smaps_rollup", "Pss"), 64)
				sum += kib / 1024
			}
		}
		peak = max(peak, sum)
	}
}
