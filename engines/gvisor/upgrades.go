package gvisor

import (
	"context"
	"errors"
	"time"
)

// Without a checkpoint, a warm container takes several times as long to start as one with only pandas. So the pool
// starts those, and a warm one takes the place of each that stays idle. No job ever waits for a warm-up.

const (
	// idleBeforeUpgrade keeps a pool whose containers are quickly taken from starting warm-ups.
	idleBeforeUpgrade = 2 * time.Second
	// upgradeOffered is how long a warm container waits for a place in the pool.
	upgradeOffered = 10 * time.Second

	// After a warm-up has failed, the pause before the next doubles from the first of these to the second.
	firstUpgradeRetry = 10 * time.Second
	lastUpgradeRetry  = time.Hour
)

// upgradeDelay is how long a container with only pandas stays idle before it asks to be replaced.
func (p *pool) upgradeDelay() time.Duration {
	if errors.Is(p.engine.CheckRestore(), ErrNoCheckpoint) {
		return 0 // A busy pool gains the most from a checkpoint.
	}
	return idleBeforeUpgrade
}

// keepUpgrading starts one warm container at a time, as they are asked for, until the engine closes.
func (p *pool) keepUpgrading() {
	open := p.engine.life.Open
	pause := firstUpgradeRetry
	for {
		select {
		case <-p.wantsUpgrade:
		case <-open.Done():
			return
		}
		if !p.mayWarmUp() {
			p.pause(idleBeforeUpgrade)
			continue
		}

		s, err := p.startWarm()
		if err == nil {
			p.offerUpgrade(s)
			pause = firstUpgradeRetry
			continue
		}
		if open.Err() == nil {
			p.engine.options.Logger.Warn("the pool's containers have only pandas imported", "cause", err)
		}
		p.pause(pause)
		pause = min(2*pause, lastUpgradeRetry)
	}
}

// mayWarmUp reports whether a warm-up would leave a processor for each job, and one for starting containers.
// One that makes the checkpoint is worth it in any case.
func (p *pool) mayWarmUp() bool {
	return p.hasSpareProcessors() || errors.Is(p.engine.CheckRestore(), ErrNoCheckpoint)
}

// pause ends early if the engine closes.
func (p *pool) pause(length time.Duration) {
	select {
	case <-time.After(length):
	case <-p.engine.life.Open.Done():
	}
}

// startWarm makes the checkpoint and restores it. If Docker cannot do that, the container warms itself up.
func (p *pool) startWarm() (*sandbox, error) {
	e := p.engine
	if errors.Is(e.CheckRestore(), ErrNoCheckpoint) {
		if err := e.ensureCheckpoints(e.life.Open); err != nil {
			return nil, err
		}
	}
	if e.CheckRestore() == nil {
		return p.startOne()
	}

	ctx, cancel := context.WithTimeout(e.life.Open, e.options.StartTimeout+warmUpTimeout)
	defer cancel()
	if p.footprint == 0 {
		measured, err := e.startMeasured(ctx)
		if err != nil {
			return nil, err
		}
		measured.destroy()
		p.footprint = measured.footprint
	}
	o := e.poolOrder().preloading(preloadAll)
	o.footprint = p.footprint
	return e.start(ctx, o)
}

func (p *pool) offerUpgrade(s *sandbox) {
	select {
	case p.upgrades <- s:
		return
	case p.idle <- s:
		return
	case <-s.ended:
	case <-time.After(upgradeOffered):
	case <-p.engine.life.Open.Done():
	}
	s.destroy()
}
