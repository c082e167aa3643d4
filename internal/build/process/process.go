// Package process runs the build scripts of assets/.
package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Run runs a program and passes each line of its standard output to progress. If
// it fails, the error is the end of its standard error. When the context is done,
// so is everything that the program started.
func Run(ctx context.Context, progress func(line string), program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		progress(lines.Text())
	}
	err = cmd.Wait()
	cause := strings.TrimSpace(complaints.String())
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case cause == "":
		return fmt.Errorf("%s: %w", program, err)
	}
	return errors.New(cause[max(0, len(cause)-4096):])
}

// Exists reports whether a program is on the PATH.
func Exists(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
