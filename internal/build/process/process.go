// Package process runs the build scripts of assets/recipes.
package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// maxCause is how many bytes from the end of a program's standard error go into an error.
const maxCause = 4096

// Run runs a program and passes each line of its standard output to progress. If
// it fails, the error is the end of its standard error. When the context is done,
// everything that the program started is killed.
func Run(ctx context.Context, progress func(line string), program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	// The program gets a process group of its own, so that one signal reaches all of its children.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second

	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	lines := bufio.NewScanner(stdout)
	for lines.Scan() {
		progress(lines.Text())
	}
	// The scanner stops at an overlong line, and the program must not block on writing the rest.
	_, _ = io.Copy(io.Discard, stdout)

	err = cmd.Wait()
	cause := strings.TrimSpace(stderr.String())
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case cause == "":
		return fmt.Errorf("%s: %w", program, err)
	default:
		return errors.New(cause[max(0, len(cause)-maxCause):])
	}
}

// Exists reports whether a program is on the PATH.
func Exists(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
