package remote

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
)

const (
	maxPiece = 128 << 10 // bytes of a message in one packet
	window   = 32        // packets that may be sent and not yet read

	beat = 250 * time.Millisecond
	// The other end is gone when NATS has known no one at its subject for vanished, which
	// is longer than it takes to reconnect, or when it has been silent for silence.
	vanished, silence = 2 * time.Second, 10 * time.Second
)

// A packet is one NATS message: flags and a kind of a byte each, three 32-bit
// little-endian counts, and a piece of a message.
type packet struct {
	flags          byte
	kind           kind
	number         uint32 // from 1; 0 if it carries no piece
	received, read uint32 // how many of the other end's packets its sender has
	piece          []byte
}

const headerSize = 14

const (
	flagMore   = 1 << iota // the message goes on in the next packet
	flagCancel             // the run is no longer wanted
	flagClosed
)

func (p packet) encode() []byte {
	data := append(make([]byte, 0, headerSize+len(p.piece)), p.flags, byte(p.kind))
	for _, count := range []uint32{p.number, p.received, p.read} {
		data = binary.LittleEndian.AppendUint32(data, count)
	}
	return append(data, p.piece...)
}

func decode(data []byte) (p packet, ok bool) {
	if len(data) < headerSize || len(data) > headerSize+maxPiece {
		return p, false
	}
	count := binary.LittleEndian.Uint32
	return packet{data[0], kind(data[1]), count(data[2:]), count(data[6:]), count(data[10:]), data[headerSize:]}, true
}

var (
	errClosed    = errors.New("it hung up")
	errVanished  = errors.New("it is no longer connected to NATS")
	errSilent    = errors.New("it stopped answering")
	errNoOne     = errors.New("no one is subscribed")
	errMalformed = errors.New("it broke the protocol")
)

// A link carries messages of any size between two subjects, in order and once each.
// Core NATS drops what is in flight when one of its servers dies, and what a slow
// subscriber cannot take, so the link holds each packet until it has arrived.
type link struct {
	conn         *natsconn.Conn
	here, there  string
	subscription *nats.Subscription

	alive     context.Context // its cause says why the link ended
	fail      context.CancelCauseFunc
	met       chan struct{} // closed at the other end's first packet
	onCancel  func()
	arrivals  chan packet
	progress  chan struct{} // the other end has received or read more
	oneSender sync.Mutex

	mutex          sync.Mutex
	offering       bool
	flags          byte
	heard, missed  time.Time // the other end's last packet, and when NATS first lacked it since
	unconfirmed    []packet
	sent, theyRead uint32
	received       uint32
	read, reported uint32 // the second as the other end was last told
}

// listen opens one end. It sends nothing yet. onCancel may be called more than once.
func listen(conn *natsconn.Conn, here, there string, onCancel func()) (l *link, err error) {
	l = &link{
		conn: conn, here: here, there: there, onCancel: onCancel,
		met: make(chan struct{}), arrivals: make(chan packet, window), progress: make(chan struct{}, 1),
	}
	l.alive, l.fail = context.WithCancelCause(context.Background())
	if l.subscription, err = conn.Subscribe(here, l.take); err != nil {
		return nil, err
	}
	return l, l.subscription.SetPendingLimits(16*window, 2*window*maxPiece)
}

// transmit needs no error: what is lost is sent again. The caller holds the mutex.
func (l *link) transmit(p packet) {
	p.flags, p.received, p.read, l.reported = p.flags|l.flags, l.received, l.read, l.read
	_ = l.conn.PublishRequest(l.there, l.here, p.encode()) // with a reply subject, NATS says if no one is there
}

// offer asks one subscriber of the subject to open the other end.
func (l *link) offer(subject, id string) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.offering = true
	return l.conn.PublishRequest(subject, l.here, []byte(id))
}

// signal tells the other end that this one is there, and of a flag from now on.
func (l *link) signal(flag byte) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.flags |= flag
	l.transmit(packet{})
}

func noResponders(m *nats.Msg) bool { return len(m.Data) == 0 && m.Header.Get("Status") == "503" }

func (l *link) take(m *nats.Msg) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	p, ok := decode(m.Data)
	arrived := l.sent - uint32(len(l.unconfirmed))
	switch {
	case l.alive.Err() != nil:
		return
	case noResponders(m):
		if l.offering && l.heard.IsZero() {
			l.fail(errNoOne)
		} else if l.missed.IsZero() {
			l.missed = time.Now()
		}
		return
	case !ok || p.received > l.sent || p.read > p.received || p.number > l.read+window:
		l.fail(errMalformed)
		return
	case p.flags&flagClosed != 0:
		l.fail(errClosed)
		return
	case l.heard.IsZero():
		close(l.met)
	}
	if l.heard, l.missed = time.Now(), (time.Time{}); p.number == l.received+1 {
		l.received++
		l.arrivals <- p // the window leaves room
	}
	if p.received > arrived {
		clear(l.unconfirmed[:p.received-arrived])
		l.unconfirmed = l.unconfirmed[p.received-arrived:]
	}
	if l.theyRead = max(l.theyRead, p.read); p.flags&flagCancel != 0 {
		l.onCancel()
	}
	select {
	case l.progress <- struct{}{}:
	default:
	}
}

// keepUp beats until the link ends, and sends again what has not arrived after two beats.
func (l *link) keepUp() {
	ticker, began := time.NewTicker(beat), time.Now()
	defer ticker.Stop()
	var oldest, waited uint32
	for {
		select {
		case <-l.alive.Done():
			return
		case <-ticker.C:
		}
		l.mutex.Lock()
		if waited++; len(l.unconfirmed) == 0 {
			waited = 0
		} else if first := l.unconfirmed[0].number; first != oldest {
			oldest, waited = first, 0
		}
		if l.transmit(packet{}); waited > 0 && waited%2 == 0 {
			for _, p := range l.unconfirmed {
				l.transmit(p)
			}
		}
		if !l.missed.IsZero() && time.Since(l.missed) > vanished {
			l.fail(errVanished)
		} else if time.Since(l.heard) > silence && time.Since(began) > silence {
			l.fail(errSilent)
		}
		l.mutex.Unlock()
	}
}

// await returns with the mutex held, unless it fails.
func (l *link) await(ready func() bool) error {
	for l.alive.Err() == nil {
		if l.mutex.Lock(); ready() {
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

// send waits while the other end is behind. The data must not change afterwards.
func (l *link) send(k kind, data []byte) error {
	l.oneSender.Lock()
	defer l.oneSender.Unlock()
	for more := true; more; {
		if err := l.await(func() bool { return l.sent-l.theyRead < window }); err != nil {
			return err
		}
		l.sent++
		p := packet{kind: k, number: l.sent, piece: data[:min(len(data), maxPiece)]}
		if data, more = data[len(p.piece):], len(data) > maxPiece; more {
			p.flags = flagMore
		}
		l.unconfirmed = append(l.unconfirmed, p)
		l.transmit(p)
		l.mutex.Unlock()
	}
	return nil
}

// flush waits until all that was sent has arrived, or the link has ended.
func (l *link) flush() {
	l.oneSender.Lock()
	defer l.oneSender.Unlock()
	if l.await(func() bool { return len(l.unconfirmed) == 0 }) == nil {
		l.mutex.Unlock()
	}
}

// receive returns the next message, even one that came before the link ended. It is
// for one goroutine.
func (l *link) receive(limit int64) (k kind, data []byte, err error) {
	for {
		var p packet
		select {
		case p = <-l.arrivals:
		case <-l.alive.Done():
			if len(l.arrivals) == 0 {
				return 0, nil, context.Cause(l.alive)
			}
			p = <-l.arrivals
		}
		l.mutex.Lock()
		if l.read++; l.read-l.reported >= window/2 {
			l.transmit(packet{})
		}
		l.mutex.Unlock()
		if int64(len(data)+len(p.piece)) > limit {
			return 0, nil, fmt.Errorf("%w: a message is over %d bytes", errMalformed, limit)
		}
		if data == nil {
			data = p.piece
		} else {
			data = append(data, p.piece...)
		}
		if p.flags&flagMore == 0 {
			return p.kind, data, nil
		}
	}
}

func (l *link) close() {
	l.signal(flagClosed)
	l.fail(errClosed)
	_ = l.subscription.Unsubscribe() // it fails only if the connection is closed
}
