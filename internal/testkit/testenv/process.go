package testenv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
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
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), p.Env...), log, log
	if err = command.Start(); err == nil {
		p.running = command
	}
	return err
}

// Pid is that of the running program.
func (p *Process) Pid() int { return p.running.Process.Pid }

// Stop sends SIGTERM, and returns how the program ended.
func (p *Process) Stop() error { return p.end(syscall.SIGTERM) }

// Kill sends SIGKILL, and returns once the program is gone.
func (p *Process) Kill() { _ = p.end(syscall.SIGKILL) }

func (p *Process) end(signal syscall.Signal) error {
	command := p.running
	if p.running = nil; command == nil {
		return nil
	}
	_ = command.Process.Signal(signal) // it may have ended by itself
	return command.Wait()
}

// Said returns the end of the log.
func (p *Process) Said() string {
	text, _ := os.ReadFile(p.Log)
	return string(text[max(0, len(text)-8000):])
}

// claims are the locks on the ports that this process has been given.
var claims sync.Map

// Address returns one on loopback that stays free while its user is restarted: the
// kernel gives out only higher ports, and other tests respect the lock on it.
func Address() string {
	dir := filepath.Join(os.TempDir(), fmt.Sprint("mayfly-ports-", os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		panic(err)
	}
	for {
		address := fmt.Sprint("127.0.0.1:", 21000+rand.IntN(1000))
		lock := flock.New(filepath.Join(dir, port(address)))
		if ours, err := lock.TryLock(); err != nil {
			panic(err)
		} else if !ours {
			continue
		}
		claims.Store(address, lock)
		if listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}
