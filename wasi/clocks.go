package wasi

import "time"

const (
	clockRealtime  = 0
	clockMonotonic = 1
	lastClock      = 3 // The last two count processor time, for which we give the time that has passed.

	// monotonicStart keeps the clock ahead of what a guest read before its snapshot,
	// and tells it nothing of how long the host has been up.
	monotonicStart = time.Hour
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
	// The other clocks start on a step of the real one. So all step together, and none can be read
	// against another for a finer time.
	if s.firstTick.IsZero() {
		sinceStep := time.Duration(now.UnixNano()) - s.timestamp(now)
		s.firstTick = now.Add(-sinceStep)
	}
	passed := now.Sub(s.firstTick).Truncate(s.clockStep)
	if clock == clockMonotonic {
		return monotonicStart + passed
	}
	return passed
}

// clockResolution is clock_res_get(clock, result).
func (c call) clockResolution() error {
	if c.arg(0) > lastClock {
		return errInvalid
	}
	c.return64(1, uint64(c.clockStep))
	return nil
}

// clockTime is clock_time_get(clock, precision, result).
func (c call) clockTime() error {
	if c.arg(0) > lastClock {
		return errInvalid
	}
	c.return64(2, uint64(c.now(c.arg(0))))
	return nil
}
