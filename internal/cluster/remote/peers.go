package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
)

// kindPeer is the kind of both messages on a link between two servers: a request, and then its answer.
const kindPeer kind = 64

// searchTime is how long an address must be found empty before it is taken to be. A new subscription takes a moment to
// reach all of NATS's servers, and one is missing while its node moves to another of them.
const searchTime = absenceTimeout

var validAddress = regexp.MustCompile(`^[A-Za-z0-9-]{1,64}$`).MatchString

// A worker has no right to these subjects.
func (s subjects) peerAt(address string) string {
	return string(s) + ".peer." + version + ".at." + address
}
func (s subjects) toListener(id string) string {
	return string(s) + ".peer." + version + ".listener." + id
}
func (s subjects) toSender(id string) string { return string(s) + ".peer." + version + ".sender." + id }
func (s subjects) toAllPeers(topic string) string {
	return string(s) + ".peer." + version + ".all." + topic
}

// Peers carry a request of any size from one server to another and its answer back, and small messages to all.
type Peers struct{ Conn *natsconn.Conn }

func (p Peers) subjects() subjects { return subjects(p.Conn.Name) }

// Listen answers the requests that are sent to the address. Those in progress outlast stop.
func (p Peers) Listen(address string, answer func(context.Context, []byte) []byte) (stop func(), err error) {
	if !validAddress(address) {
		return nil, fmt.Errorf("%.100q is not an address", address)
	}
	subscription, err := p.Conn.Subscribe(p.subjects().peerAt(address), func(m *nats.Msg) {
		if validID(m.Data) {
			go p.serve(string(m.Data), answer)
		}
	})
	if err != nil {
		return nil, err
	}
	return func() { _ = subscription.Unsubscribe() }, nil // it fails only if the connection is closed
}

// serve has no one to report an error to. The sender sees the link end.
func (p Peers) serve(id string, answer func(context.Context, []byte) []byte) {
	l, err := listen(p.Conn, p.subjects().toListener(id), p.subjects().toSender(id), nil)
	if err != nil {
		return
	}
	defer l.close()
	l.signal(0)
	go l.keepAlive()

	_, request, err := l.receive(maxServerMessage)
	if err != nil {
		return
	}
	if l.send(kindPeer, answer(l.alive, request)) == nil {
		l.flush()
	}
}

// Send returns the answer of whoever listens at the address. After an error, the request may or may not have arrived.
func (p Peers) Send(ctx context.Context, address string, request []byte) (answer []byte, found bool, err error) {
	if !validAddress(address) {
		return nil, false, nil
	}
	l, err := p.find(ctx, address)
	if errors.Is(err, errNoOne) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	defer l.close()
	stopWatching := context.AfterFunc(ctx, func() { l.fail(ctx.Err()) })
	defer stopWatching()

	if err := l.send(kindPeer, request); err != nil {
		return nil, true, err
	}
	_, answer, err = l.receive(maxServerMessage)
	return answer, true, err
}

func (p Peers) find(ctx context.Context, address string) (*link, error) {
	began := time.Now()
	for {
		id := rand.Text()
		l, err := listen(p.Conn, p.subjects().toSender(id), p.subjects().toListener(id), nil)
		if err != nil {
			return nil, err
		}
		err = l.open(ctx, p.subjects().peerAt(address), id, failoverTime)
		if err == nil {
			return l, nil
		}
		if ctx.Err() != nil || time.Since(began) > searchTime {
			return nil, err
		}
		sleep(ctx, pollInterval)
	}
}

// Subscribe passes on what is published on the topic.
func (p Peers) Subscribe(topic string, receive func([]byte)) (stop func(), err error) {
	if !validAddress(topic) {
		return nil, fmt.Errorf("%.100q is not a topic", topic)
	}
	subscription, err := p.Conn.Subscribe(p.subjects().toAllPeers(topic), func(m *nats.Msg) { receive(m.Data) })
	if err != nil {
		return nil, err
	}
	return func() { _ = subscription.Unsubscribe() }, nil // it fails only if the connection is closed
}

// Publish sends a message to whoever subscribes to the topic now. During an outage it fails, and keeps nothing.
func (p Peers) Publish(topic string, message []byte) error {
	if !validAddress(topic) {
		return fmt.Errorf("%.100q is not a topic", topic)
	}
	return p.Conn.Publish(p.subjects().toAllPeers(topic), message)
}
