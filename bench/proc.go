package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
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

// withWasmChildren returns a process, and then the children in which it runs wasm.
func withWasmChildren(pid int) []string {
	processes := []string{fmt.Sprint("/proc/", pid)}
	for _, child := range testenv.Children(pid) {
		if child.Runtime != "" {
			processes = append(processes, fmt.Sprint("/proc/", child.Pid))
		}
	}
	return processes
}

// privateMiB is the resident memory that no file backs, of a process and the children in which it runs wasm.
func privateMiB(pid int) float64 {
	processes := withWasmChildren(pid)
	sum := must(procMiB(processes[0]+"/status", "RssAnon"))
	for _, child := range processes[1:] {
		held, _ := procMiB(child+"/status", "RssAnon") // A child that has ended holds nothing.
		sum += held
	}
	return sum
}

// processorTime is what the processes and their children have used so far.
func processorTime(processes ...*testenv.Process) time.Duration {
	var used time.Duration
	for _, process := range processes {
		used += testenv.ProcessorTime(process.Pid())
	}
	return used
}

// machineBusyTime is what all processes have used so far.
func machineBusyTime() time.Duration {
	const tick = 10 * time.Millisecond
	var user, nice, system time.Duration
	must(fmt.Sscanf(readFile("/proc/stat"), "cpu %d %d %d", &user, &nice, &system))
	return (user + nice + system) * tick
}

// memoryFilePrefix starts the path of a file that memfd_create made.
const memoryFilePrefix = "/memfd:"

// memoryFiles returns the size in MiB of each such file that the processes have open, by its inode.
func memoryFiles(processes []string) map[string]float64 {
	const blocksPerMiB = 2048
	files := map[string]float64{}
	for _, process := range processes {
		for _, descriptor := range must(filepath.Glob(process + "/fd/*")) {
			target, _ := os.Readlink(descriptor) // It may have been closed since.
			var stat syscall.Stat_t
			if strings.HasPrefix(target, memoryFilePrefix) && syscall.Stat(descriptor, &stat) == nil {
				files[fmt.Sprint(stat.Ino)] = float64(stat.Blocks) / blocksPerMiB
			}
		}
	}
	return files
}

// A mapping is one range of a process's addresses.
type mapping struct {
	inode           string
	inMemoryFile    bool
	proportionalMiB float64
	anonymousMiB    float64
}

func readMappings(process string) []mapping {
	const inodeField = 4
	var mappings []mapping
	for line := range strings.Lines(readFile(process + "/smaps")) {
		fields := strings.Fields(line)
		switch {
		case !strings.HasSuffix(fields[0], ":"):
			inMemoryFile := strings.Contains(line, memoryFilePrefix)
			mappings = append(mappings, mapping{inode: fields[inodeField], inMemoryFile: inMemoryFile})
		case fields[0] == "Pss:":
			mappings[len(mappings)-1].proportionalMiB = must(strconv.ParseFloat(fields[1], 64)) / 1024
		case fields[0] == "Anonymous:":
			mappings[len(mappings)-1].anonymousMiB = must(strconv.ParseFloat(fields[1], 64)) / 1024
		}
	}
	return mappings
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
