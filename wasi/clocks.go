package wasi

import (
	"math"
	"slices"
	"time"
)

const (
	clockRealtime  = 0
	clockMonotonic = 1
	lastClock      = 3 // those between count processor time, which we give as time passed

	// monotonicStart keeps the clock ahead of what a guest read before its snapshot,
	// and tells it nothing of how long the host has been up.
	monotonicStart = time.Hour

	subscriptionSize, eventSize = 48, 32
	eventClock                  = 0
	clockAbsolute               = 1
)

// timestamp is how the guest sees a moment, on its clock or on a file.
func (s *System) timestamp(t time.Time) time.Duration {
	return time.Duration(t.UnixNano()).Truncate(s.clockStep)
}

func (s *System) now(clock uint32) time.Duration {
	now := time.Now()
	if clock == clockRealtime {
		return s.timestamp(now)
	}
	if s.firstTick.IsZero() { // so that all clocks step together, and none can be read against another
		s.firstTick = now.Add(s.timestamp(now) - time.Duration(now.UnixNano()))
	}
	passed := now.Sub(s.firstTick).Truncate(s.clockStep)
	if clock == clockMonotonic {
		return monotonicStart + passed
	}
	return passed
}

func (c call) clockResolution() error {
	if c.arg(0) > lastClock {
		return errInvalid
	}
	c.return64(1, uint64(c.clockStep))
	return nil
}

func (c call) clockTime() error {
	if c.arg(0) > lastClock {
		return errInvalid
	}
	c.return64(2, uint64(c.now(c.arg(0))))
	return nil
}

// poll reports every file as ready. With none to report, it sleeps until the first
// of the timers.
func (c call) poll() error {
	count := uint64(c.arg(2))
	if count == 0 || count > 2*maxDescriptors {
		return errInvalid
	}
	subscriptions := slices.Clone(c.bytes(c.arg(0), count*subscriptionSize)) // the events may overlap them
	events := c.bytes(c.arg(1), count*eventSize)
	reported := uint32(0)
	report := func(subscription []byte, e errno) {
		event := events[reported*eventSize:][:eventSize]
		clear(event)
		copy(event, subscription[:8])
		le.PutUint16(event[8:], uint16(e))
		event[10] = subscription[8]
		reported++
	}

	var first []byte
	shortest := time.Duration(math.MaxInt64)
	for s := range slices.Chunk(subscriptions, subscriptionSize) {
		switch subject := le.Uint32(s[16:]); {
		case s[8] == eventClock:
			wait := time.Duration(min(le.Uint64(s[24:]), math.MaxInt64))
			if le.Uint16(s[40:])&clockAbsolute != 0 {
				wait -= c.now(subject)
			}
			if wait <= shortest {
				first, shortest = s, wait
			}
		case subject < uint32(len(c.descriptors)) && c.descriptors[subject] != nil:
			report(s, 0)
		default:
			report(s, errBadDescriptor)
		}
	}
	if reported == 0 {
		select {
		case <-time.After(shortest):
		case <-c.ctx.Done():
		}
		report(first, 0)
	}
	c.return32(3, reported)
	return nil
}
