package web

import (
	"fmt"
	"runtime/debug"
)

// Recovering calls work, and returns a panic as an error with the stack in it. Use it in every goroutine that works
// for a request: the HTTP server recovers only in its own, and one request must not end the process.
func Recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
