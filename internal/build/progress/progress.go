// Package progress tells a person of each step of long work, and that it is still going on.
package progress

import (
	"fmt"
	"sync"
	"time"
)

// heartbeat is how long a step may be silent.
const heartbeat = 20 * time.Second

// Start returns the function to call as each step begins, and the one that ends the report.
func Start(say func(format string, args ...any)) (step func(title string), stop func()) {
	began := time.Now()
	report := func(text string) {
		seconds := int(time.Since(began).Seconds())
		say("[%d:%02d] %s", seconds/60, seconds%60, text)
	}

	ticker := time.NewTicker(heartbeat)
	done := make(chan struct{})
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
	stop = func() {
		ticker.Stop()
		close(done)
		ticking.Wait()
	}
	return step, stop
}

// Roughly puts an estimate into words, no more exactly than it deserves.
func Roughly(d time.Duration) string {
	switch {
	case d < 45*time.Second:
		return "under a minute"
	case d < 90*time.Second:
		return "about a minute"
	case d < 20*time.Minute:
		return fmt.Sprintf("about %.0f minutes", d.Round(time.Minute).Minutes())
	default:
		return fmt.Sprintf("about %.0f minutes", d.Round(5*time.Minute).Minutes())
	}
}
