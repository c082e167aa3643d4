package wasm

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfile"
)

// adoptCode maps a sealed file over wazero's private copy of the same machine code, so that many processes take the
// memory of one. It replaces only bytes that are equal to the file's, and otherwise does nothing.
func adoptCode(file *os.File) {
	const protection = unix.PROT_READ | unix.PROT_EXEC
	code, err := memfile.Map(file, protection)
	if err != nil {
		return
	}
	defer unix.Munmap(code) //nolint:errcheck // It fails only for what was never mapped.

	for _, region := range generatedCode() {
		// The kernel lists neighbouring mappings as one, so the code may start at any page.
		for start := 0; start+len(code) <= len(region); start += hostPage {
			if !bytes.HasPrefix(region[start:], code) {
				continue
			}
			_, err := unix.MmapPtr(int(file.Fd()), 0, unsafe.Pointer(&region[start]), uintptr(len(code)),
				protection, unix.MAP_PRIVATE|unix.MAP_FIXED)
			if err != nil {
				panic(fmt.Errorf("sharing the machine code, which may now be unmapped: %w", err))
			}
			return
		}
	}
}

// generatedCode returns this process's executable memory that belongs to no file.
func generatedCode() [][]byte {
	maps, _ := os.ReadFile("/proc/self/maps")
	var regions [][]byte
	for line := range strings.Lines(string(maps)) {
		// The fields are the addresses, the permissions, an offset, a device, an inode, and any name.
		fields := strings.Fields(line)
		if len(fields) != 5 || fields[1] != "r-xp" {
			continue
		}
		var start, end uintptr
		if _, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end); err == nil {
			regions = append(regions, unsafe.Slice((*byte)(unsafe.Add(nil, start)), end-start))
		}
	}
	return regions
}
