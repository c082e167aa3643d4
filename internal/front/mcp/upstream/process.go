package upstream

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// gracePeriod is how long a server has to leave after its input is closed, and again after SIGTERM.
const gracePeriod = time.Second

// inherited is all that a server gets of mayfly's environment.
var inherited = []string{"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "USER"}

// watchdogScript kills its process group when its input ends. Only mayfly holds the other end, so that happens even if
// mayfly is killed. Linux's signal on a parent's death would reach a launcher such as npx, but not what that started.
const watchdogScript = `trap '' TERM; read -r line; kill -s KILL 0`

// A process is a server, in a process group with its watchdog and with all that it starts.
type process struct {
	stdin  *os.File
	stdout *os.File
	stderr *os.File

	group  int
	exited chan struct{} // closed once the group has been killed
	state  string        // how the server ended, once exited is closed
}

func startProcess(e entry) (*process, error) {
	path, err := findCommand(e)
	if err != nil {
		return nil, err
	}
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env = []string{}
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}

	p := &process{group: watchdog.Process.Pid, exited: make(chan struct{})}
	killGroup := func() {
		p.signal(syscall.SIGKILL)
		_ = watchdog.Wait() // it has just been killed
	}
	server := exec.Command(path, e.args...)
	server.Dir = e.cwd
	server.Env = environment(e.env)
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.group}
	if err := p.startWithPipes(server); err != nil {
		killGroup()
		return nil, err
	}

	go func() {
		_ = server.Wait() // the state says more
		p.state = server.ProcessState.String()
		killGroup()
		// A process that has left the group may still hold the pipes.
		_ = p.stdout.SetReadDeadline(time.Now().Add(gracePeriod))
		_ = p.stderr.SetReadDeadline(time.Now().Add(gracePeriod))
		close(p.exited)
	}()
	return p, nil
}

// startWithPipes does not use the command's own pipes, which Wait would close before all of the output had been read.
func (p *process) startWithPipes(server *exec.Cmd) (err error) {
	var stdin, stdout, stderr *os.File
	defer func() {
		closeAll(stdin, stdout, stderr)
		if err != nil {
			closeAll(p.stdin, p.stdout, p.stderr)
		}
	}()
	stdin, p.stdin, err = os.Pipe()
	if err != nil {
		return err
	}
	p.stdout, stdout, err = os.Pipe()
	if err != nil {
		return err
	}
	p.stderr, stderr, err = os.Pipe()
	if err != nil {
		return err
	}
	server.Stdin, server.Stdout, server.Stderr = stdin, stdout, stderr
	return server.Start()
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // it may be nil
	}
}

// findCommand searches the server's own PATH if it has one, as hosts do.
func findCommand(e entry) (string, error) {
	if e.cwd != "" {
		if info, err := os.Stat(e.cwd); err != nil || !info.IsDir() {
			return "", fmt.Errorf(`its "cwd", %s, is not a folder`, e.cwd)
		}
	}
	if strings.Contains(e.command, "/") {
		return e.command, nil
	}
	for _, folder := range filepath.SplitList(e.env["PATH"]) {
		path, err := exec.LookPath(filepath.Join(folder, e.command))
		if err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	return exec.LookPath(e.command)
}

// environment relies on the last value of a name being the one that counts.
func environment(own map[string]string) []string {
	var all []string
	for _, name := range inherited {
		if value, isSet := os.LookupEnv(name); isSet {
			all = append(all, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		all = append(all, name+"="+own[name])
	}
	return append(all, nestedVariable+"=1")
}

// stop asks the server to leave, in the order that the protocol gives, and returns when it has.
func (p *process) stop() {
	_ = p.stdin.Close()
	for _, next := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if p.exitsSoon() {
			return
		}
		p.signal(next)
	}
	p.exitsSoon() // the wait has an end, since a server that has changed its user cannot be killed
}

func (p *process) exitsSoon() bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(gracePeriod):
		return false
	}
}

func (p *process) signal(signal syscall.Signal) {
	_ = syscall.Kill(-p.group, signal) // it fails if none is left
}
