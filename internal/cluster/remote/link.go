package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
)

const (
	// window is how many packets may be sent and not yet read.
	window = 32

	heartbeatInterval = 250 * time.Millisecond
	// resendHeartbeats is how many heartbeats a packet may go unconfirmed before it is sent again.
	resendHeartbeats = 2

	// The other end is gone once NATS has had no subscriber at its subject for absenceTimeout, which is longer than it
	// takes to reconnect. It is also gone once it has sent nothing for silenceTimeout.
	absenceTimeout = 2 * time.Second
	silenceTimeout = 10 * time.Second
)

// The reasons for which a link ends.
var (
	errClosed    = errors.New("it hung up")
	errVanished  = errors.New("it is no longer connected to NATS")
	errSilent    = errors.New("it stopped answering")
	errNoOne     = errors.New("no one is subscribed")
	errMalformed = errors.New("it broke the protocol")
)

// A link carries messages of any size between two subjects, in order and once each.
//
// Core NATS drops what is in flight when one of its servers dies, and what a slow subscriber cannot take. So the link
// keeps each packet until the other end has confirmed it.
type link struct {
	conn         *natsconn.Conn
	here         string // the subject of this end
	there        string // the subject of the other
	subscription *nats.Subscription

	alive context.Context // its cause says why the link ended
	fail  context.CancelCauseFunc

	onFlags   func(flags byte) // may be nil
	connected chan struct{}    // closed at the other end's first packet
	arrivals  chan packet
	progress  chan struct{} // signals that the other end has received or read more
	sending   sync.Mutex    // keeps the packets of a message together

	mutex       sync.Mutex
	offering    bool
	flags       byte      // are set in every packet
	heardAt     time.Time // of the other end's last packet
	absentSince time.Time // when NATS first had no subscriber there, since that packet

	// These are about this end's packets.
	unconfirmed []packet
	sent        uint32
	readByPeer  uint32

	// These are about the other end's packets.
	received     uint32
	read         uint32
	reportedRead uint32 // what the other end was last told of read
}

// listen opens one end of a link, and sends nothing yet. onFlags is called with the flags of each packet that arrives,
// before that packet can be received. It must not block, or call the link.
func listen(conn *natsconn.Conn, here, there string, onFlags func(flags byte)) (*link, error) {
	l := &link{
		conn:      conn,
		here:      here,
		there:     there,
		onFlags:   onFlags,
		connected: make(chan struct{}),
		arrivals:  make(chan packet, window),
		progress:  make(chan struct{}, 1),
	}
	l.alive, l.fail = context.WithCancelCause(context.Background())
	subscription, err := conn.Subscribe(here, l.handle)
	if err != nil {
		return nil, err
	}
	l.subscription = subscription
	return l, subscription.SetPendingLimits(16*window, 2*window*maxPiece)
}

// transmit needs the mutex. It returns no error, because what is lost is sent again.
func (l *link) transmit(p packet) {
	p.flags |= l.flags
	p.received = l.received
	p.read = l.read
	l.reportedRead = l.read
	// With a reply subject, NATS says so if no one is subscribed.
	_ = l.conn.PublishRequest(l.there, l.here, p.encode())
}

// offer asks one subscriber of the subject to open the other end.
func (l *link) offer(subject, id string) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.offering = true
	return l.conn.PublishRequest(subject, l.here, []byte(id))
}

// signal tells the other end that this one is there, and sets the flag from now on.
func (l *link) signal(flag byte) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.flags |= flag
	l.transmit(packet{})
}

// isNoResponders recognises the message by which NATS says that no one is subscribed.
func isNoResponders(m *nats.Msg) bool { return len(m.Data) == 0 && m.Header.Get("Status") == "503" }

// handle takes each NATS message that comes to this end.
func (l *link) handle(m *nats.Msg) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.alive.Err() != nil {
		return
	}
	if isNoResponders(m) {
		l.noteAbsence()
		return
	}

	p, ok := decodePacket(m.Data)
	switch {
	case !ok || p.received > l.sent || p.read > p.received || p.number > l.read+window:
		l.fail(errMalformed)
	case p.flags&flagClosed != 0:
		l.fail(errClosed)
	default:
		l.accept(p)
	}
}

// noteAbsence needs the mutex.
func (l *link) noteAbsence() {
	if l.offering && l.heardAt.IsZero() {
		l.fail(errNoOne)
	} else if l.absentSince.IsZero() {
		l.absentSince = time.Now()
	}
}

// accept needs the mutex. It drops the piece of a packet that is out of order, which the other end will send again.
func (l *link) accept(p packet) {
	if l.heardAt.IsZero() {
		close(l.connected)
	}
	l.heardAt = time.Now()
	l.absentSince = time.Time{}
	if l.onFlags != nil {
		l.onFlags(p.flags)
	}

	if p.number == l.received+1 {
		l.received++
		l.arrivals <- p // the window keeps the channel from filling
	}

	confirmed := l.sent - uint32(len(l.unconfirmed))
	if p.received > confirmed {
		count := p.received - confirmed
		clear(l.unconfirmed[:count])
		l.unconfirmed = l.unconfirmed[count:]
	}
	l.readByPeer = max(l.readByPeer, p.read)
	notify(l.progress)
}

// notify signals on a channel with a buffer of one, unless a signal is waiting there already.
func notify(signals chan<- struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}

// A stall tracks for how many heartbeats the same packet has been the oldest that is unconfirmed.
type stall struct {
	number     uint32
	heartbeats int
}

// dueForResend counts a heartbeat, and reports whether it is time to send the packets again.
func (s *stall) dueForResend(unconfirmed []packet) bool {
	if len(unconfirmed) == 0 {
		s.heartbeats = 0
		return false
	}
	if unconfirmed[0].number != s.number {
		*s = stall{number: unconfirmed[0].number}
		return false
	}
	s.heartbeats++
	return s.heartbeats%resendHeartbeats == 0
}

// keepAlive sends heartbeats until the link ends, resends what has not arrived, and notices if the other end has gone.
func (l *link) keepAlive() {
	began := time.Now()
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	var oldest stall
	for {
		select {
		case <-l.alive.Done():
			return
		case <-ticker.C:
			l.heartbeat(&oldest, began)
		}
	}
}

func (l *link) heartbeat(oldest *stall, began time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.transmit(packet{})
	if oldest.dueForResend(l.unconfirmed) {
		for _, p := range l.unconfirmed {
			l.transmit(p)
		}
	}

	switch {
	case !l.absentSince.IsZero() && time.Since(l.absentSince) > absenceTimeout:
		l.fail(errVanished)
	case time.Since(l.heardAt) > silenceTimeout && time.Since(began) > silenceTimeout:
		l.fail(errSilent)
	}
}

// lockWhen waits until the condition holds, and returns with the mutex held. After an error it is not held.
func (l *link) lockWhen(condition func() bool) error {
	for l.alive.Err() == nil {
		l.mutex.Lock()
		if condition() {
			return nil
		}
		l.mutex.Unlock()
		select {
		case <-l.progress:
		case <-l.alive.Done():
		}
	}
	return context.Cause(l.alive)
}

// send waits while the other end is a window behind. The data must not change afterwards.
func (l *link) send(k kind, data []byte) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	for len(data) > maxPiece {
		if err := l.sendPacket(packet{flags: flagMore, kind: k, piece: data[:maxPiece]}); err != nil {
			return err
		}
		data = data[maxPiece:]
	}
	return l.sendPacket(packet{kind: k, piece: data})
}

func (l *link) sendPacket(p packet) error {
	if err := l.lockWhen(func() bool { return l.sent-l.readByPeer < window }); err != nil {
		return err
	}
	defer l.mutex.Unlock()
	l.sent++
	p.number = l.sent
	l.unconfirmed = append(l.unconfirmed, p)
	l.transmit(p)
	return nil
}

// flush waits until all that was sent has arrived, or the link has ended.
func (l *link) flush() {
	l.sending.Lock()
	defer l.sending.Unlock()
	err := l.lockWhen(func() bool { return len(l.unconfirmed) == 0 })
	if err == nil {
		l.mutex.Unlock()
	}
}

// receive returns the next message, even if the link has ended since it came. Only one goroutine may call it.
func (l *link) receive(maxBytes int64) (kind, []byte, error) {
	var data []byte
	for {
		p, err := l.receivePacket()
		if err != nil {
			return 0, nil, err
		}
		if int64(len(data)+len(p.piece)) > maxBytes {
			return 0, nil, fmt.Errorf("%w: a message is over %d bytes", errMalformed, maxBytes)
		}
		if data == nil {
			data = p.piece // most messages are one packet, and need no copy
		} else {
			data = append(data, p.piece...)
		}
		if p.flags&flagMore == 0 {
			return p.kind, data, nil
		}
	}
}

func (l *link) receivePacket() (packet, error) {
	var p packet
	select {
	case p = <-l.arrivals:
	case <-l.alive.Done():
		if len(l.arrivals) == 0 {
			return packet{}, context.Cause(l.alive)
		}
		p = <-l.arrivals
	}

	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.read++
	if l.read-l.reportedRead >= window/2 {
		l.transmit(packet{}) // so that the other end need not wait for a heartbeat to send more
	}
	return p, nil
}

func (l *link) close() {
	l.signal(flagClosed)
	l.fail(errClosed)
	_ = l.subscription.Unsubscribe() // it fails only if the connection is closed
}
