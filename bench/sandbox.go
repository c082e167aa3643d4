package main

import (
	"fmt"
	"sync/atomic"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// open starts a sandbox that keeps an audit trail, as the command does.
func open(config mayfly.Config) *mayfly.Sandbox {
	config.Store.Dir = scratch
	config.GVisor.Host = dockerHost
	return must(mayfly.New(ctx, config))
}

// withoutPool returns the default settings, but with no containers starting in the background.
func withoutPool() mayfly.Config {
	config := mayfly.DefaultConfig()
	config.GVisor.Pool = 0
	return config
}

// succeed runs the request, and stops the benchmark unless it works.
func succeed(sandbox *mayfly.Sandbox, request mayfly.Request) *mayfly.Result {
	result := must(sandbox.Run(ctx, request))
	if result.Error != nil {
		panic(fmt.Sprintf("%s: %+v", result.Status, result.Error))
	}
	return result
}

var userCount atomic.Int64

// newUser returns a user who has run nothing. Each user has a cache of parsed tables, so this one's is empty.
func newUser() string {
	return fmt.Sprint("user-", userCount.Add(1))
}

// hasRuntime reports whether this tree's runtime of a kind is built. If not, it prints that something was skipped.
func hasRuntime(kind *cpython.Kind) bool {
	dir := must(cpython.Dir(""))
	// An earlier release's runtime would work, but its speed is not this tree's.
	if !kind.Present(dir) || kind.Outdated(dir) {
		paragraph(`SKIPPED: what needs the %[1]s runtime, which "make %[1]s" builds.`, kind.Name())
		return false
	}
	return true
}
