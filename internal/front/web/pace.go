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
	earned := time.Duration(float64(p.bytes) / slowestRate * float64(time.Second))
	behind := max(0, p.waited-earned)

	began := time.Now()
	_ = p.setDeadline(began.Add(p.timeout - behind)) // if the connection has gone, the transfer says so
	n, err := move()

	p.bytes += int64(n)
	p.waited += time.Since(began)
	return n, err
}

// pause lifts the deadline while the client is not being waited for.
func (p *pace) pause() {
	_ = p.setDeadline(time.Time{})
}
