package main

import (
	"sync"
	"time"
)

// heartbeat is how long a step may be silent.
const heartbeat = 20 * time.Second

// progress tells a person of each step of long work, and that it is still going on.
type progress struct {
	began   time.Time
	ticker  *time.Ticker
	done    chan struct{}
	ticking sync.WaitGroup
}

func newProgress() *progress {
	p := &progress{began: time.Now(), ticker: time.NewTicker(heartbeat), done: make(chan struct{})}
	p.ticking.Go(func() {
		for {
			select {
			case <-p.ticker.C:
				p.report("    still working")
			case <-p.done:
				return
			}
		}
	})
	return p
}

func (p *progress) step(title string) {
	p.ticker.Reset(heartbeat)
	p.report(title)
}

func (p *progress) report(text string) {
	seconds := int(time.Since(p.began).Seconds())
	say("[%d:%02d] %s", seconds/60, seconds%60, text)
}

func (p *progress) stop() {
	p.ticker.Stop()
	close(p.done)
	p.ticking.Wait()
}
