package main

import (
	"context"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/net/netutil"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	// privateSocket and privateReady are what the program that starts a private server looks for.
	privateSocket = "socket"
	privateReady  = "ready"

	// parentCheckInterval is how often a private server looks whether its parent is still there.
	parentCheckInterval = 100 * time.Millisecond

	// privateStopTimeout is how long a private server may take to stop in good order.
	privateStopTimeout = 5 * time.Second
)

// servePrivately serves the program that started this one, on a socket in a new folder, until that program ends.
func (a *app) servePrivately(ctx context.Context, config mayfly.Config, folder string) error {
	// Once the parent has gone, a line on stderr would otherwise kill this process before it has tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watchParent(stop)

	// The folder must be new: it is removed at the end, and its mode is all that keeps other users out.
	if err := os.Mkdir(folder, 0o700); err != nil {
		return usagef("--private takes a folder for it to make: %w", err)
	}
	defer os.RemoveAll(folder)
	context.AfterFunc(ctx, func() { exitIfStuck(folder) })

	listener, err := new(net.ListenConfig).Listen(ctx, "unix", filepath.Join(folder, privateSocket))
	if err != nil {
		return usagef("--private: %w", err)
	}
	defer listener.Close()

	if a.defaultStore {
		config.Store.Dir = filepath.Join(folder, "store")
	}
	config.Serve.AllowPublicWithoutKeys = true   // only this user can connect
	config.Serve.DrainTimeout = time.Millisecond // nobody is left to answer
	a.private = true
	return a.serveOn(ctx, config, netutil.LimitListener(listener, config.Serve.Connections))
}

// watchParent calls stop when the parent has ended, even by SIGKILL.
//
// Standard input is a pipe from the parent, and so closes with it. But a process that the parent has forked holds the
// pipe open too, so the parent's id is watched as well. That alone would miss a parent that was gone before this call.
func watchParent(stop func()) {
	parent := os.Getppid()
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1)) // nothing is ever sent, so any outcome is the end
		stop()
	}()
	go func() {
		for os.Getppid() == parent {
			time.Sleep(parentCheckInterval)
		}
		stop()
	}()
}

// exitIfStuck is for work that cannot be interrupted, such as parts of compiling a runtime.
func exitIfStuck(folder string) {
	time.Sleep(privateStopTimeout)
	_ = os.RemoveAll(folder) // there is nobody to tell of a failure
	os.Exit(exitInterrupted)
}
