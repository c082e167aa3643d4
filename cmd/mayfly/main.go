// Command mayfly runs Python that nobody trusts. See "mayfly help".
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/state/natsstore"
)

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitDenied      = 3
	exitUnavailable = 4
	exitLimit       = 5
	exitInterrupted = 130
)

// An exitError ends the command with a code. Its cause is nil if all has been said.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func usagef(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func exitFor(status mayfly.Status) error {
	switch status {
	case mayfly.StatusSuccess, mayfly.VerdictAllowed:
		return nil
	case mayfly.StatusFailed:
		return exitError{code: exitFailed}
	case mayfly.StatusDenied:
		return exitError{code: exitDenied}
	case mayfly.StatusUnavailable:
		return exitError{code: exitUnavailable}
	}
	return exitError{code: exitLimit}
}

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	a := &app{stopTelemetry: func() {}}
	defer func() { a.leaveCluster(); a.stopTelemetry() }()
	command, err := a.root().ExecuteContextC(ctx)
	exit, chosen := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		exit = exitError{exitInterrupted, errors.New("interrupted")}
	case chosen:
	case !a.started:
		exit = exitError{exitUsage, fmt.Errorf("%w\nSee \"%s --help\"", err, command.CommandPath())}
	case errors.Is(err, mayfly.ErrInvalidRequest):
		exit = exitError{exitUsage, err}
	default:
		exit = exitError{exitUnavailable, err}
	}
	if exit.cause != nil {
		say("%v", exit.cause)
	}
	return exit.code
}

// app is what the commands share.
type app struct {
	configPath    string
	started       bool // the command line made sense
	stopTelemetry func()

	patient bool             // the command stays up, and so waits for NATS
	conn    *natsconn.Conn   // nil until it is needed
	shared  *natsstore.Store // the same
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "mayfly",
		Short: "Run Python that nobody trusts",
		Long: `mayfly runs Python that nobody trusts. Every run gets a new sandbox with no
network, which is destroyed afterwards.

Settings come from the defaults, then --config, then MAYFLY_<SECTION>_<KEY>, then flags.

Exit: 0 success, 1 the code failed, 2 wrong usage, 3 denied, 4 unavailable or a
fault of the host, 5 a limit ended the code.`,
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "read settings from this TOML `FILE`")
	_ = root.MarkPersistentFlagFilename("config", "toml")
	root.AddCommand(a.run(), a.batch(), a.explain(), a.describe(), a.setup(), a.doctor(), a.image(), a.audit(), a.bans(), a.version())
	root.AddCommand(a.serve(), a.mcp(), a.keys(), a.notebooks(), a.worker(), a.cluster())
	return root
}

func (a *app) config() (mayfly.Config, error) {
	config, err := mayfly.LoadConfig(a.configPath)
	if err != nil {
		return config, exitError{exitUsage, err}
	}
	if config.Cluster.NATSURL == "" {
		config.Store.Dir, err = storeDir(config)
	}
	return config, err
}

func storeDir(config mayfly.Config) (string, error) {
	if config.Store.Dir != "" {
		return config.Store.Dir, nil
	}
	state := os.Getenv("XDG_STATE_HOME")
	if home, err := os.UserHomeDir(); state == "" && err != nil {
		return "", usagef("no folder for the store (%w): set store.dir", err)
	} else if state == "" {
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "mayfly"), nil
}
