package testenv

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// A Process is a program that can be killed and started again. It is for one goroutine.
type Process struct {
	Command []string
	Env     []string // besides this process's own
	Log     string   // the file that gets its output

	running *exec.Cmd
}

// Start does not wait for the program to be ready.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.CommandContext(context.Background(), p.Command[0], p.Command[1:]...)
	command.Env = append(os.Environ(), p.Env...)
	command.Stdout = log
	command.Stderr = log
	if err := command.Start(); err != nil {
		return err
	}
	p.running = command
	return nil
}

// Pid is that of the running program.
func (p *Process) Pid() int { return p.running.Process.Pid }

// Stop sends SIGTERM, and returns how the program ended.
func (p *Process) Stop() error { return p.end(syscall.SIGTERM) }

// Kill sends SIGKILL, and returns once the program is gone.
func (p *Process) Kill() { _ = p.end(syscall.SIGKILL) }

func (p *Process) end(signal syscall.Signal) error {
	command := p.running
	if command == nil {
		return nil
	}
	p.running = nil
	_ = command.Process.Signal(signal) // It may have ended by itself.
	return command.Wait()
}

// Said returns the end of the log.
func (p *Process) Said() string {
	text, _ := os.ReadFile(p.Log)
	return string(text[max(0, len(text)-8000):])
}
