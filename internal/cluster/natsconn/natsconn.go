// Package natsconn connects to NATS. Package natsstore keeps the store there, and
// package hop carries runs to workers.
package natsconn

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly"
)

// MaxMessage is the most that mayfly puts in one message. NATS's default is twice that.
const MaxMessage = 512 << 10

// failover is longer than it takes to move from a server that died to one that lives.
const failover = time.Second

// ErrAway means that no NATS server can be reached.
var ErrAway = errors.New("no NATS server answers (cluster.nats_url)")

// A Conn reconnects for as long as it is open.
type Conn struct {
	*nats.Conn
	Name string // the cluster's

	lost atomic.Pointer[time.Time] // nil while it is connected
}

// Dial connects. If NATS cannot be reached, a patient caller gets a connection that
// keeps trying. If NATS refuses, any caller gets an error.
func Dial(config mayfly.ClusterConfig, patient bool) (*Conn, error) {
	options, err := identity(config)
	if err != nil {
		return nil, err
	}
	c := &Conn{Name: config.Name}
	options = append(options, c.upkeep()...)
	c.Conn, err = nats.Connect(config.NATSURL, options...)
	if unreachable(err) && !patient {
		return nil, ErrAway
	} else if unreachable(err) {
		slog.Warn("no NATS server answers yet")
		c.lost.Store(new(time.Time))
		c.Conn, err = nats.Connect(config.NATSURL, append(options, nats.RetryOnFailedConnect(true), nats.ConnectHandler(c.found))...)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS (see the settings under [cluster]): %w", withoutURL(err))
	} else if most := c.MaxPayload(); most > 0 && most < MaxMessage {
		c.Close()
		return nil, fmt.Errorf("NATS takes messages of %d bytes, and mayfly needs %d: raise its max_payload", most, MaxMessage)
	}
	return c, nil
}

func unreachable(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return errors.Is(err, nats.ErrNoServers) || ok && (failed.Op == "dial" || failed.Timeout())
}

// withoutURL keeps a password in a malformed URL out of the log.
func withoutURL(err error) error {
	if _, ok := errors.AsType[*url.Error](err); ok {
		return errors.New("cluster.nats_url is not a list of URLs, such as nats://a:4222,nats://b:4222")
	}
	return err
}

func identity(c mayfly.ClusterConfig) (options []nats.Option, err error) {
	switch {
	case c.Credentials != "":
		text, err := os.ReadFile(c.Credentials)
		option := nats.UserCredentials(c.Credentials)
		if err == nil && !bytes.Contains(text, []byte("JWT---")) {
			option, err = nats.NkeyOptionFromSeed(c.Credentials)
		}
		if err != nil {
			return nil, fmt.Errorf("cluster.credentials: %w", err)
		}
		options = append(options, option)
	case c.User != "":
		options = append(options, nats.UserInfo(c.User, c.Password))
	case c.Token != "":
		options = append(options, nats.Token(c.Token))
	}
	if c.TLSCA != "" {
		options = append(options, nats.RootCAs(c.TLSCA))
	}
	if c.TLSCert != "" {
		options = append(options, nats.ClientCert(c.TLSCert, c.TLSKey))
	}
	return options, nil
}

func (c *Conn) upkeep() []nats.Option {
	var complained atomic.Bool // of this outage
	return []nats.Option{
		nats.Name("mayfly"), nats.NoCallbacksAfterClientClose(), nats.IgnoreAuthErrorAbort(),
		nats.MaxReconnects(-1), nats.ReconnectWait(200 * time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 300*time.Millisecond),
		nats.PingInterval(2 * time.Second), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(5 * time.Second),
		// A write that was given up on must not be sent when NATS comes back.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if c.lost.CompareAndSwap(nil, new(time.Now())) {
				slog.Warn("the connection to NATS is lost", "cause", err)
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) { complained.Store(false); c.found(conn) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			if !unreachable(err) && !complained.Swap(true) {
				slog.Warn("NATS refuses the connection", "cause", err)
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Warn("NATS reports an error", "cause", err) }),
	}
}

func (c *Conn) found(conn *nats.Conn) {
	c.lost.Store(nil)
	slog.Info("connected to NATS", "server", conn.ConnectedAddr())
}

// Away reports whether the connection has been lost for longer than a failover takes.
func (c *Conn) Away() bool {
	lost := c.lost.Load()
	return lost != nil && time.Since(*lost) > failover
}
