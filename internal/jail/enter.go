//go:build linux && (amd64 || arm64)

package jail

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlockcalls "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
	"kernel.org/pub/linux/libs/security/libcap/psx"
)

// Enter drops all capabilities, and applies no_new_privs, Landlock and a seccomp allow-list, to all threads and for
// good. It applies what the kernel has, and returns each mechanism that it lacks as a short phrase that names it and
// the remedy. The error is for any other failure, after which the process must not be given work.
func Enter() (missing []string, err error) {
	if err := forbidNewPrivileges(); err != nil {
		return nil, fmt.Errorf("setting no_new_privs: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return nil, fmt.Errorf("dropping capabilities: %w", err)
	}

	if remedy := landlockRemedy(); remedy != "" {
		missing = append(missing, "Landlock ("+remedy+")")
	} else if err := applyLandlock(); err != nil {
		return nil, fmt.Errorf("applying Landlock: %w", err)
	}

	// The filter comes last, because it forbids the calls that the steps above make.
	if remedy := seccompRemedy(); remedy != "" {
		missing = append(missing, "seccomp ("+remedy+")")
	} else if err := applySeccomp(); err != nil {
		return nil, fmt.Errorf("applying the seccomp filter: %w", err)
	}
	return missing, nil
}

func forbidNewPrivileges() error {
	return landlockcalls.AllThreadsPrctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}

// dropCapabilities leaves the bounding set alone. With no_new_privs, not even root gets any back by running a program.
func dropCapabilities() error {
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held, none [2]unix.CapUserData
	if err := unix.Capget(header, &held[0]); err != nil {
		return err
	}
	if held == none {
		return nil // A service that has none may be forbidden to call capset.
	}
	// Each thread has its own capabilities. Unlike syscall.AllThreadsSyscall, psx also works in a program with cgo.
	_, _, errno := psx.Syscall3(unix.SYS_CAPSET, uintptr(unsafe.Pointer(header)), uintptr(unsafe.Pointer(&none)), 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// landlockRemedy says how to get Landlock, or nothing if it is there. Any version will do, since all restrict files.
func landlockRemedy() string {
	_, err := landlockcalls.LandlockGetABIVersion()
	switch {
	case err == nil:
		return ""
	case errors.Is(err, unix.EOPNOTSUPP):
		return `add "landlock" to the kernel's boot parameter lsm=`
	case errors.Is(err, unix.ENOSYS):
		return "use Linux 5.13 or later built with it, and a container runtime that passes its calls on"
	default:
		return "allow the landlock_* system calls in the service's or container's filter"
	}
}

// applyLandlock restricts all that the kernel can, and grants nothing.
func applyLandlock() error {
	return landlock.V11.BestEffort().Restrict()
}
