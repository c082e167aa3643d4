package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/sdk/metric"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
	"github.com/mayfly-sandbox/mayfly/cmd/mayfly/internal/telemetry"
	"github.com/mayfly-sandbox/mayfly/store"
)

// app is what the commands share.
type app struct {
	logger     *slog.Logger
	configPath string
	parsed     bool // the command line made sense
	staysUp    bool // the command is a server or a worker, and so waits for NATS
	serves     bool // see [servesOthers]
	logsJSON   bool

	private      bool // the command is a server for its parent alone
	defaultStore bool // no setting gave store.dir

	onlyRequest *mayfly.Request // of "mayfly run"

	// These are nil until they are needed.
	cluster       *cluster.Cluster
	stopTelemetry func()
	flushLog      func()
}

func (a *app) close() {
	if a.cluster != nil {
		_ = a.cluster.Close() // every write has had its own confirmation
	}
	if a.stopTelemetry != nil {
		a.stopTelemetry()
	}
	if a.flushLog != nil {
		a.flushLog()
	}
}

// A runFunc is the body of a command.
type runFunc = func(*cobra.Command, []string) error

// withConfig makes the body of a command that needs the settings.
func (a *app) withConfig(body func(ctx context.Context, config mayfly.Config, args []string) error) runFunc {
	return func(command *cobra.Command, args []string) error {
		config, err := a.loadConfig()
		if err != nil {
			return err
		}
		return body(command.Context(), config, args)
	}
}

// withState makes the body of a command that needs only what is stored.
func (a *app) withState(body func(ctx context.Context, state *mayfly.State, args []string) error) runFunc {
	return a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		s, err := a.openStore(ctx, config)
		if err != nil {
			return err
		}
		err = body(ctx, mayfly.NewState(s, config), args)
		return cmp.Or(err, s.Close())
	})
}

// withSandbox makes the body of a command that needs a sandbox with the settings as they are.
func (a *app) withSandbox(body func(ctx context.Context, sandbox *mayfly.Sandbox, args []string) error) runFunc {
	return a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		sandbox, err := a.openSandbox(ctx, config)
		if err != nil {
			return err
		}
		defer sandbox.Close()
		return body(ctx, sandbox, args)
	})
}

func (a *app) loadConfig() (mayfly.Config, error) {
	config, err := mayfly.LoadConfig(a.configPath)
	if err != nil {
		return config, usageError(err)
	}
	a.defaultStore = config.Store.Dir == ""
	config.Log = a.startLog(config.Log)
	if !inCluster(config) {
		config.Store.Dir, err = storeDir(config)
	}
	return config, err
}

func inCluster(config mayfly.Config) bool { return config.Cluster.NATSURL != "" }

// storeDir applies the command's default for store.dir. The library's is to keep nothing.
func storeDir(config mayfly.Config) (string, error) {
	if config.Store.Dir != "" {
		return config.Store.Dir, nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		return filepath.Join(state, "mayfly"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", usagef("no folder for the store (%w): set store.dir", err)
	}
	return filepath.Join(home, ".local", "state", "mayfly"), nil
}

// openStore opens the cluster's store if there is a cluster, and otherwise the embedded one.
func (a *app) openStore(ctx context.Context, config mayfly.Config) (store.Store, error) {
	if !inCluster(config) {
		return openEmbeddedStore(ctx, config)
	}
	if err := a.joinCluster(config); err != nil {
		return nil, err
	}
	return a.cluster.Store()
}

// openEmbeddedStore opens store.dir for an operator. It removes no old records, because the operator's command may
// have been given other settings than the server that keeps them.
func openEmbeddedStore(ctx context.Context, config mayfly.Config) (store.Store, error) {
	config.Audit.Retention = 0
	config.Cluster.NATSURL = ""
	return mayfly.OpenStore(ctx, config)
}

// joinCluster makes the process's one connection to NATS, unless it has been made.
func (a *app) joinCluster(config mayfly.Config) error {
	if a.cluster != nil {
		return nil
	}
	joined, err := cluster.Join(config, cluster.Options{Logger: a.logger, Wait: a.staysUp})
	if errors.Is(err, cluster.ErrSettings) {
		return usageError(err)
	}
	a.cluster = joined
	return err
}

// sandboxOptions gives a sandbox the cluster's store and workers, if there is a cluster.
func (a *app) sandboxOptions(config mayfly.Config) (mayfly.Options, error) {
	if !inCluster(config) {
		return mayfly.Options{Logger: a.logger}, nil
	}
	if err := a.joinCluster(config); err != nil {
		return mayfly.Options{}, err
	}
	return a.cluster.SandboxOptions()
}

// openSandbox starts a sandbox, after setting up if this is the first use. The readers are given its metrics.
func (a *app) openSandbox(
	ctx context.Context, config mayfly.Config, readers ...metric.Reader,
) (*mayfly.Sandbox, error) {
	a.startTelemetry(ctx, readers...)
	options, err := a.sandboxOptions(config)
	if err != nil {
		return nil, err
	}
	options.Progress = a.progressLogger()
	options.Serving = a.serves || a.private
	options.FirstRequest = a.onlyRequest
	sandbox, err := mayfly.NewWithOptions(ctx, config, options)
	// A program that starts a private server is better told what to do than kept waiting for a build.
	if !errors.Is(err, mayfly.ErrNotSetUp) || a.private {
		return sandbox, err
	}

	say("first use: building the Python runtime, which takes a few minutes, once")
	if err := setUp(ctx, config, mayfly.SetupOptions{}); err != nil {
		return nil, err
	}
	return mayfly.NewWithOptions(ctx, config, options)
}

func (a *app) startTelemetry(ctx context.Context, readers ...metric.Reader) {
	a.stopTelemetry = telemetry.Start(ctx, telemetry.Options{
		Version: version(),
		Logger:  a.logger,
		Console: os.Stderr,
		Readers: readers,
	})
}
