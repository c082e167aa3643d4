//go:build !linux

package isolation

import "syscall"

// childAttributes is never reached, since [Pool.Load] refuses other systems.
func childAttributes() *syscall.SysProcAttr { return nil }
