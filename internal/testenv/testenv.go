// Package testenv gives tests the real things that they run against.
package testenv

import (
	"context"
	"log"

	"github.com/mayfly-sandbox/mayfly/internal/cpython"
)

// Runtime builds the runtime unless it is there, and returns its folder. It is for
// TestMain, and ends the process if it fails.
func Runtime() string {
	dir, err := cpython.Dir("")
	if err == nil {
		err = cpython.Build(context.Background(), dir, func(step string) { log.Print(step) })
	}
	if err != nil {
		log.Fatal(err)
	}
	return dir
}
