//go:build !linux && !darwin

package admission

// machineMemory is a modest guess, which serve.memory overrides.
func machineMemory() int64 { return 4 << 30 }
