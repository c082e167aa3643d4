package main

import (
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// endlessPrograms each keep the sandbox busy in another way.
var endlessPrograms = []string{
	"while True: pass",
	"sum(range(10**12))",
	"n = 10**8; 7**n",
	"import re; re.match('(a+)+$', 'a' * 64 + 'b')",
	"import time; time.sleep(9)",
	"while True: b'x' * (400 << 20)",
	"while True: __import__('os').write(2, b'/a/b A=1 ' * 9999)",
}

// benchDeadline measures how late a run ends after its time limit.
func benchDeadline() {
	const limit = 200 * time.Millisecond
	sandbox := open(mayfly.DefaultConfig())
	defer sandbox.Close()

	header("Code", "Late by, at worst of 10")
	for _, code := range endlessPrograms {
		times := timeEach(10, func() {
			result := must(sandbox.Run(ctx, mayfly.Request{Code: code, Timeout: limit}))
			same(string(result.Status), "timeout")
		})
		row("`"+code+"`", ms(times.worst()-limit))
	}
}
