package main

import (
	"fmt"
	"strings"
)

// check stops the benchmark at an error, since a figure that includes a failure means nothing.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

// must is check for a call that also returns a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// same stops the benchmark unless two contenders gave the same answer.
func same(a, b string) {
	if a != b {
		panic(fmt.Sprintf("the answers differ: %.200q and %.200q", a, b))
	}
}

// contains stops the benchmark unless a reply has the right answer in it.
func contains(reply, want string) {
	if !strings.Contains(reply, want) {
		panic(fmt.Sprintf("there is no %s in %.1000s", want, reply))
	}
}
