package wasi

import (
	"math"
	"slices"
	"time"
)

// These are from WASI's subscription and event structures.
const (
	subscriptionSize = 48
	eventSize        = 32
	eventClock       = 0
	clockAbsolute    = 1
)

const maxSubscriptions = 2 * maxDescriptors

// A subscription is a timer or a file that the guest waits for.
type subscription []byte

func (s subscription) userData() []byte { return s[:8] }
func (s subscription) kind() byte       { return s[8] }

// subject is the clock or the descriptor.
func (s subscription) subject() uint32 { return le.Uint32(s[16:]) }

func (s subscription) timeout() time.Duration {
	return time.Duration(min(le.Uint64(s[24:]), math.MaxInt64))
}

func (s subscription) isAbsolute() bool { return le.Uint16(s[40:])&clockAbsolute != 0 }

// appendEvent adds the event that answers a subscription.
func appendEvent(events []byte, s subscription, e errno) []byte {
	var event [eventSize]byte
	copy(event[:], s.userData())
	le.PutUint16(event[8:], uint16(e))
	event[10] = s.kind()
	return append(events, event[:]...)
}

// poll is poll_oneoff(subscriptions, events, count, result). It reports every file as ready. With none
// to report, it sleeps until the first of the timers.
func (c call) poll() error {
	count := uint64(c.arg(2))
	if count == 0 || count > maxSubscriptions {
		return errInvalid
	}
	subscriptions := c.bytes(c.arg(0), count*subscriptionSize)
	result := c.bytes(c.arg(1), count*eventSize)

	var events []byte // They are gathered apart, because the result may overlap the subscriptions.
	var firstTimer subscription
	shortest := time.Duration(math.MaxInt64)
	for s := range slices.Chunk(subscription(subscriptions), subscriptionSize) {
		switch {
		case s.kind() == eventClock:
			if wait := c.timeUntil(s); wait <= shortest {
				firstTimer = s
				shortest = wait
			}
		case c.isOpen(s.subject()):
			events = appendEvent(events, s, 0)
		default:
			events = appendEvent(events, s, errBadDescriptor)
		}
	}

	if len(events) == 0 {
		select {
		case <-time.After(shortest):
		case <-c.ctx.Done():
		}
		events = appendEvent(events, firstTimer, 0)
	}
	copy(result, events)
	c.return32(3, uint32(len(events)/eventSize))
	return nil
}

func (c call) timeUntil(timer subscription) time.Duration {
	if timer.isAbsolute() {
		return timer.timeout() - c.now(timer.subject())
	}
	return timer.timeout()
}
