// Package natsconn connects to NATS. Package natsstore keeps the store there, and package remote carries runs to
// workers.
package natsconn

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// MaxMessage is the most that mayfly puts in one message. NATS allows twice as much by default.
const MaxMessage = 512 << 10

// failoverTime is longer than it takes to move from a server that has died to one that is up.
const failoverTime = time.Second

// ErrAway means that no NATS server can be reached.
var ErrAway = errors.New("no NATS server answers (cluster.nats_url)")

// Options configure a connection.
type Options struct {
	URL         string // of one server, or of several with commas between
	Name        string // of the cluster
	Credentials Credentials

	// Wait makes [Connect] return a connection that keeps trying, if no server can be reached yet.
	Wait bool
	// Logger is told of outages. Nil discards.
	Logger *slog.Logger
}

// A Conn is a process's connection to its cluster. It reconnects for as long as it is open.
type Conn struct {
	*nats.Conn
	Name   string       // of the cluster; it starts every subject and stream
	Logger *slog.Logger // also for the store and the worker that use the connection

	lostAt        atomic.Pointer[time.Time] // nil while it is connected
	refusalLogged atomic.Bool               // during this outage
}

// Connect returns [ErrAway] if no server can be reached, unless the options say to wait. A server that refuses the
// connection is an error either way.
func Connect(options Options) (*Conn, error) {
	natsOptions, err := options.Credentials.natsOptions()
	if err != nil {
		return nil, err
	}
	c := &Conn{Name: options.Name, Logger: options.Logger}
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	natsOptions = append(natsOptions, c.reconnectOptions()...)

	c.Conn, err = nats.Connect(options.URL, natsOptions...)
	if isUnreachable(err) {
		if !options.Wait {
			return nil, ErrAway
		}
		c.Logger.Warn("no NATS server answers yet")
		c.lostAt.Store(new(time.Time)) // long ago, so that Away is true at once
		natsOptions = append(natsOptions, nats.RetryOnFailedConnect(true), nats.ConnectHandler(c.onConnect))
		c.Conn, err = nats.Connect(options.URL, natsOptions...)
	}
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS (see the settings under [cluster]): %w", withoutURL(err))
	}

	// The limit is zero until a server has answered.
	limit := c.MaxPayload()
	if limit > 0 && limit < MaxMessage {
		c.Close()
		return nil, fmt.Errorf("NATS takes messages of %d bytes, and mayfly needs %d: raise its max_payload",
			limit, MaxMessage)
	}
	return c, nil
}

// Away reports whether the connection has been lost for longer than a failover takes.
func (c *Conn) Away() bool {
	lostAt := c.lostAt.Load()
	return lostAt != nil && time.Since(*lostAt) > failoverTime
}

func isUnreachable(err error) bool {
	if errors.Is(err, nats.ErrNoServers) {
		return true
	}
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && (failure.Op == "dial" || failure.Timeout())
}

// withoutURL keeps a password in a malformed URL out of the log.
func withoutURL(err error) error {
	if _, ok := errors.AsType[*url.Error](err); ok {
		return errors.New("cluster.nats_url is not a list of URLs, such as nats://a:4222,nats://b:4222")
	}
	return err
}

// reconnectOptions make the client notice a dead server within seconds, and try again for ever.
func (c *Conn) reconnectOptions() []nats.Option {
	return []nats.Option{
		nats.Name("mayfly"),
		nats.NoCallbacksAfterClientClose(),
		nats.IgnoreAuthErrorAbort(),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(200 * time.Millisecond),
		nats.ReconnectJitter(100*time.Millisecond, 300*time.Millisecond),
		nats.PingInterval(2 * time.Second),
		nats.MaxPingsOutstanding(2),
		nats.FlusherTimeout(5 * time.Second),
		// A write that was given up on must not be sent when NATS comes back.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(c.onDisconnect),
		nats.ReconnectHandler(c.onReconnect),
		nats.ReconnectErrHandler(c.onReconnectError),
		nats.ErrorHandler(c.onError),
	}
}

func (c *Conn) onConnect(conn *nats.Conn) {
	c.lostAt.Store(nil)
	c.Logger.Info("connected to NATS", "server", conn.ConnectedAddr())
}

func (c *Conn) onReconnect(conn *nats.Conn) {
	c.refusalLogged.Store(false)
	c.onConnect(conn)
}

func (c *Conn) onDisconnect(_ *nats.Conn, err error) {
	wasConnected := c.lostAt.CompareAndSwap(nil, new(time.Now()))
	if wasConnected {
		c.Logger.Warn("the connection to NATS is lost", "cause", err)
	}
}

// onReconnectError logs one refusal for each outage, since the client tries several times a second.
func (c *Conn) onReconnectError(_ *nats.Conn, err error) {
	if isUnreachable(err) {
		return
	}
	alreadyLogged := c.refusalLogged.Swap(true)
	if !alreadyLogged {
		c.Logger.Warn("NATS refuses the connection", "cause", err)
	}
}

func (c *Conn) onError(_ *nats.Conn, _ *nats.Subscription, err error) {
	c.Logger.Warn("NATS reports an error", "cause", err)
}
