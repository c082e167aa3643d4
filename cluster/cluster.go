// Package cluster joins a Go program to a mayfly cluster, just as "mayfly serve" and "mayfly worker" join one.
//
// The nodes of a cluster meet at NATS servers with JetStream, which the [cluster] settings name. A node can play
// either of two parts:
//
//   - A server has a [mayfly.Sandbox]. It runs wasm itself, keeps its state in the cluster's store, and sends code
//     that needs a container to a worker. Start its sandbox with [Cluster.SandboxOptions].
//   - A worker runs containers for the servers, and needs no access to the store. See [Cluster.NewWorker].
//
// This package links a NATS client. Package mayfly does not, so a program that needs no cluster is spared it.
package cluster

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/remote"
	"github.com/mayfly-sandbox/mayfly/internal/state/natsstore"
)

var (
	// ErrSettings is the cause of an error from [Join] that waiting will not cure: a setting is missing or wrong, or
	// NATS refuses the connection.
	ErrSettings = errors.New("the cluster's settings are wrong")

	// ErrAway means that no NATS server can be reached, so that a later try may work. Besides [Join], the store, the
	// workers and [Worker.Ready] have it as the cause of their errors during an outage.
	ErrAway = natsconn.ErrAway
)

// A settingsError is [ErrSettings] with the text of its cause, which names the setting.
type settingsError struct{ cause error }

func (e settingsError) Error() string   { return e.cause.Error() }
func (e settingsError) Unwrap() []error { return []error{ErrSettings, e.cause} }

// Options are what [Join] needs besides the settings.
type Options struct {
	// Logger is told of outages, and of faults in the background. Nil is [slog.Default].
	Logger *slog.Logger

	// Wait is for a process that stays up. If no NATS server answers, Join then succeeds all the same, and the
	// connection is made in the background. Until it is, calls that need NATS fail with [ErrAway].
	Wait bool
}

// A Cluster is a process's connection to the other nodes. It reconnects until it is closed, and is safe for
// concurrent use.
type Cluster struct {
	config mayfly.Config
	conn   *natsconn.Conn
	logger *slog.Logger // nil unless the options had one

	// natsStore opens the store on first use, because a worker has no right to it.
	natsStore func() (*natsstore.Store, error)
}

// Join connects to the cluster at cluster.nats_url. Its error is either [ErrSettings] or [ErrAway].
func Join(config mayfly.Config, options Options) (*Cluster, error) {
	if config.Cluster.NATSURL == "" {
		const remedy = "set cluster.nats_url, as in MAYFLY_CLUSTER_NATS_URL=nats://localhost:4222"
		return nil, settingsError{errors.New("there is no cluster: " + remedy)}
	}
	givenLogger := options.Logger
	if options.Logger == nil {
		options.Logger = slog.Default()
	}

	conn, err := natsconn.Connect(connectionOptions(config.Cluster, options))
	if errors.Is(err, ErrAway) {
		return nil, err
	}
	if err != nil {
		return nil, settingsError{err}
	}

	c := &Cluster{config: config, conn: conn, logger: givenLogger}
	c.natsStore = sync.OnceValues(c.openStore)
	return c, nil
}

func connectionOptions(config mayfly.ClusterConfig, options Options) natsconn.Options {
	return natsconn.Options{
		URL:  config.NATSURL,
		Name: config.Name,
		Credentials: natsconn.Credentials{
			File:     config.Credentials,
			User:     config.User,
			Password: config.Password,
			Token:    config.Token,
			TLSCA:    config.TLSCA,
			TLSCert:  config.TLSCert,
			TLSKey:   config.TLSKey,
		},
		Wait:   options.Wait,
		Logger: options.Logger,
	}
}

// SandboxOptions returns the options that make a sandbox one of the cluster's servers: [Cluster.RecentStore],
// [Cluster.Workers], its peers, and the logger that the cluster was given. Pass them to [mayfly.NewWithOptions], and
// run [Cluster.Maintain].
func (c *Cluster) SandboxOptions() (mayfly.Options, error) {
	s, err := c.RecentStore()
	if err != nil {
		return mayfly.Options{}, err
	}
	return mayfly.Options{Store: s, Workers: c.Workers(), Peers: remote.Peers{Conn: c.conn}, Logger: c.logger}, nil
}

// Workers returns a new engine whose runs take place on the cluster's workers. Its Find method says whether there
// are any. Closing it ends its own runs, and leaves the cluster open.
func (c *Cluster) Workers() engines.Remote {
	return remote.NewEngine(c.conn, remote.Options{
		QueueTimeout: c.config.Serve.QueueTimeout,
		StartTimeout: c.config.GVisor.StartTimeout,
	})
}

// A Server is one of the NATS servers.
type Server struct {
	Version string // such as "2.11.0"
	Address string // its host and port
}

// Server returns the NATS server that the process is connected to. It is zero during an outage.
func (c *Cluster) Server() Server {
	return Server{Version: c.conn.ConnectedServerVersion(), Address: c.conn.ConnectedAddr()}
}

// Close leaves the cluster. Close its sandboxes and stop its workers first, so that their runs can end in order.
func (c *Cluster) Close() error {
	// A failure loses nothing that was promised: each write has waited for its own confirmation.
	_ = c.conn.FlushTimeout(time.Second)
	c.conn.Close()
	return nil
}
