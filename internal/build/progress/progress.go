// Package progress tells a person of each step of long work, and that it is still going on.
package progress

import (
	"sync"
	"time"
)

// heartbeat is how long a step may be silent.
const heartbeat = 20 * time.Second

// Start returns the function to call as each step begins, and the one that ends the report.
func Start(say func(format string, args ...any)) (step func(title string), stop func()) {
	began, ticker, done := time.Now(), time.NewTicker(heartbeat), make(chan struct{})
	report := func(text string) {
		seconds := int(time.Since(began).Seconds())
		say("[%d:%02d] %s", seconds/60, seconds%60, text)
	}
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for {
			select {
			case <-ticker.C:
				report("    still working")
			case <-done:
				return
			}
		}
	})
	step = func(title string) {
		ticker.Reset(heartbeat)
		report(title)
	}
	return step, func() {
		ticker.Stop()
		close(done)
		ticking.Wait()
	}
}
