package web

import "time"

const (
	// slowestRate is the bytes a second that a client must average once it has used up serve.client_timeout.
	slowestRate = 64 << 10

	// chunkBytes is the most that is read or written under one deadline.
	chunkBytes = 64 << 10
)

// A pace is how well a client has kept up in one direction. Only the time spent waiting for the client counts, so
// a slow run is never taken for a slow client.
type pace struct {
	timeout     time.Duration
	setDeadline func(time.Time) error

	bytes  int64
	waited time.Duration
}

// transfer does one read or write, within the time that the client has left.
func (p *pace) transfer(move func() (int, error)) (int, error) {
	began := time.Now()
	_ = p.setDeadline(began.Add(p.left())) // if the connection has gone, the transfer says so
	n, err := move()

	p.bytes += int64(n)
	p.waited += time.Since(began)
	return n, err
}

// left is how long the client may now stall.
func (p *pace) left() time.Duration {
	behind := max(0, p.waited-timeToMove(p.bytes))
	return p.timeout - behind
}

// timeToMove is how long the bytes take at the slowest rate.
func timeToMove(bytes int64) time.Duration {
	return time.Duration(float64(bytes) / slowestRate * float64(time.Second))
}

// pause lifts the deadline while the client is not being waited for.
func (p *pace) pause() {
	_ = p.setDeadline(time.Time{})
}
