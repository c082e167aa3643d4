package testenv

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// A Stat is what Linux's /proc says of a process.
type Stat struct {
	Pid     int
	Parent  int
	Stopped bool
	Zombie  bool
	// Started is the time from the machine's start to the process's.
	Started time.Duration
	// Used is its processor time, with that of the children that it has waited for.
	Used time.Duration
}

// ReadStat returns false if there is no such process.
func ReadStat(pid int) (Stat, bool) {
	// These count the fields that follow the program's name.
	const (
		stateField   = 0
		parentField  = 1
		firstTime    = 11
		lastTime     = 14
		startedField = 19
	)
	const tick = 10 * time.Millisecond

	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	text := string(content)
	fields := strings.Fields(text[strings.LastIndexByte(text, ')')+1:])
	if len(fields) <= startedField {
		return Stat{}, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field]) // The kernel writes only numbers there.
		return n
	}

	stat := Stat{
		Pid:     pid,
		Parent:  number(parentField),
		Stopped: fields[stateField] == "T",
		Zombie:  fields[stateField] == "Z",
		Started: time.Duration(number(startedField)) * tick,
	}
	for field := firstTime; field <= lastTime; field++ {
		stat.Used += time.Duration(number(field)) * tick
	}
	return stat, true
}

// A Child is a process that another has started.
type Child struct {
	Stat
	// Runtime is "base", "data" or "science" if the child runs wasm, and is otherwise empty. A zombie has none.
	Runtime string
}

// Children returns the processes whose parent has the ID.
func Children(parent int) []Child {
	var children []Child
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if stat, found := ReadStat(pid); found && stat.Parent == parent {
			children = append(children, Child{Stat: stat, Runtime: runtimeOf(pid)})
		}
	}
	return children
}

func runtimeOf(pid int) string {
	commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	words := strings.Fields(strings.ReplaceAll(string(commandLine), "\x00", " "))
	if len(words) != 2 || words[0] != "mayfly-wasm" {
		return ""
	}
	return words[1]
}

// ProcessorTime is what a process and its children, living or not, have used so far.
func ProcessorTime(pid int) time.Duration {
	children := Children(pid)
	stat, _ := ReadStat(pid)
	used := stat.Used
	for _, child := range children {
		// One that has been waited for since is in its parent's figure.
		if now, found := ReadStat(child.Pid); found {
			used += now.Used
		}
	}
	return used
}

// OwnJailed returns the IDs of this process's children that run wasm.
func OwnJailed() []int {
	var ids []int
	for _, child := range Children(os.Getpid()) {
		if child.Runtime != "" {
			ids = append(ids, child.Pid)
		}
	}
	return ids
}
