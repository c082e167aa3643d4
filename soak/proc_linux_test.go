//go:build soak

package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// A proc is a process's folder in /proc.
type proc string

func procOf(pid int) proc {
	return proc(fmt.Sprint("/proc/", pid))
}

func (p proc) path(name string) string {
	return filepath.Join(string(p), name)
}

// status returns a number from the file of that name, or zero if the process has ended.
func (p proc) status(field string) int {
	text, _ := os.ReadFile(p.path("status"))
	return int(sumByName(string(text))[field+":"])
}

// mappings counts them, and the memory in those that are neither a file's nor the Go heap's. The heap is left out
// because its free pages go back to the kernel only in Go's own time.
func (p proc) mappings() (count, kibibytes int, err error) {
	// Go puts its heap below this address, and the kernel puts what it maps above.
	heapEnd := uint64(1 << 47)
	if runtime.GOARCH == "amd64" {
		heapEnd /= 2
	}

	text, err := os.ReadFile(p.path("smaps"))
	var mappingStart uint64
	for line := range strings.Lines(string(text)) {
		firstWord, _, _ := strings.Cut(line, " ")
		from, _, startsMapping := strings.Cut(firstWord, "-")
		switch {
		case startsMapping:
			mappingStart, _ = strconv.ParseUint(from, 16, 64)
			count++
		case firstWord == "Anonymous:" && mappingStart > heapEnd:
			kibibytes += int(sumByName(line)[firstWord])
		}
	}
	return count, kibibytes, err
}

// descriptors counts local sockets and files in memory apart from the rest, since pools and caches hold those.
func (p proc) descriptors() (footprint, error) {
	open, err := os.ReadDir(p.path("fd"))
	if err != nil {
		return nil, err
	}
	counts := footprint{}
	for _, entry := range open {
		path := p.path("fd/" + entry.Name())
		target, err := os.Readlink(path)
		switch {
		case err != nil: // It has been closed since.
		case strings.HasPrefix(target, "/memfd:"):
			counts[memoryFiles]++
		case strings.HasPrefix(target, "socket:") && isLocalSocket(path):
			counts[localSockets]++
		default:
			counts[descriptors]++
		}
	}
	return counts, nil
}

// isLocalSocket asks the kernel for the name of a socket's protocol, such as "UNIX-STREAM" or "TCP".
func isLocalSocket(path string) bool {
	protocol := make([]byte, 32)
	_, err := syscall.Getxattr(path, "system.sockprotoname", protocol)
	return err == nil && strings.HasPrefix(string(protocol), "UNIX")
}
