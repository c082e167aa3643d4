package main

import (
	"os"
	"runtime"
)

// heapFloor is how large Go's collector takes the heap of a server or a batch to be, at least.
const heapFloor = 16 << 20

// collectLessOften lasts until the function that it returns is called.
//
// The live heap is so small that it would be collected every hundred runs or so, and each collection has to
// wait for the sandboxes. A block that is never touched counts as live heap, and takes no memory itself. Unlike a
// higher GOGC, it does not let a large heap grow further. An operator who sets GOGC or GOMEMLIMIT gets just that.
func collectLessOften() (end func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	ballast := make([]byte, heapFloor)
	return func() { runtime.KeepAlive(ballast) }
}
