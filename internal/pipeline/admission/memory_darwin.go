package admission

import "golang.org/x/sys/unix"

func machineMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // with 0, only the workers bound the runs
	return int64(size)
}
