//go:build soak

package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// A child is one of the processes in which the server runs wasm.
type child struct {
	testenv.Child
	// process is a handle that can reach no other process, even if one is given the same ID later.
	process *os.Process
}

func (d *deployment) children() []testenv.Child {
	return testenv.Children(d.server.Process.Pid)
}

// hold returns a handle on one of the server's children, or false if that has gone. The caller releases it.
func hold(listed testenv.Child) (child, bool) {
	process, err := os.FindProcess(listed.Pid)
	if err != nil {
		return child{}, false
	}
	c := child{Child: listed, process: process}
	if _, found := c.stat(); !found {
		c.release()
		return child{}, false
	}
	return c, true
}

// holdChildren returns all that the server has.
func (d *deployment) holdChildren() []child {
	var held []child
	for _, listed := range d.children() {
		if c, found := hold(listed); found {
			held = append(held, c)
		}
	}
	return held
}

func (c child) release() {
	_ = c.process.Release() // It fails only on Windows.
}

// stat returns false once the child has been waited for.
func (c child) stat() (testenv.Stat, bool) {
	stat, found := testenv.ReadStat(c.Pid)
	return stat, found && stat.Started == c.Started
}

func (c child) isAlive() bool {
	stat, found := c.stat()
	return found && !stat.Zombie
}

func (c child) signal(signal syscall.Signal) {
	_ = c.process.Signal(signal) // It may have ended by itself.
}

// suspend returns once the child has stopped, or ended.
func (c child) suspend() error {
	c.signal(syscall.SIGSTOP)
	return retry(waitLimit, func() error {
		if stat, _ := c.stat(); c.isAlive() && !stat.Stopped {
			return fmt.Errorf("a %s child does not stop", c.Runtime)
		}
		return nil
	})
}

// suspendChildren leaves them all unable to notice anything, so that only the kernel can end them.
func (d *deployment) suspendChildren() {
	d.t.Helper()
	children := d.holdChildren()
	if len(children) == 0 {
		d.t.Fatal("the server has no children")
	}
	for _, c := range children {
		d.must(c.suspend())
		c.release()
	}
}

// awaitEnd fails the test for each child that goes on living, and kills it. It releases them all.
func (d *deployment) awaitEnd(children []child) {
	err := retry(waitLimit, func() error {
		for _, c := range children {
			if c.isAlive() {
				return fmt.Errorf("a %s child has outlived the server", c.Runtime)
			}
		}
		return nil
	})
	if err != nil {
		d.t.Error(err)
	}
	for _, c := range children {
		c.signal(syscall.SIGKILL)
		c.release()
	}
}

// reaching has the least code that runs on each runtime.
var reaching = map[string]string{
	baseRuntime:    "pass",
	dataRuntime:    "import pandas",
	scienceRuntime: "import scipy",
}

// reach runs that code for the key. It fills in the request's code and user.
func (l *load) reach(ctx context.Context, key int, runtime string, request mayfly.Request) error {
	request.Code = reaching[runtime]
	request.User = userOf(key)
	result, err := l.run(ctx, request, newToken())
	if err != nil {
		return err
	}
	if result.Status == mayfly.StatusTimeout {
		return newLoss(request.User, result)
	}
	if result.Error != nil || result.Engine != mayfly.EngineWasm {
		return wrong("reaching the %s runtime gave %+v on %s", runtime, result.Error, result.Engine)
	}
	return nil
}

// fillChildren gives every key a child for every runtime, and waits until the spares have started.
func (l *load) fillChildren() {
	l.t.Helper()
	for key := range keyCount {
		for _, runtime := range l.runtimes {
			l.must(l.reach(l.t.Context(), key, runtime, mayfly.Request{}))
		}
	}
	l.until(func() error {
		if len(l.busyChildren()) > 0 {
			return errors.New("the children do not come to rest")
		}
		return nil
	})
}

// childrenAtRest is how many a server has then: one for each key and a spare, for each runtime.
func (d *deployment) childrenAtRest() int {
	return (keyCount + 1) * len(d.runtimes)
}
