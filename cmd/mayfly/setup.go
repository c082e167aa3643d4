package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/otel/sdk/metric"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cmd/mayfly/internal/telemetry"
	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
)

func (a *app) setup() *cobra.Command {
	var options mayfly.SetupOptions
	command := &cobra.Command{
		Use:   "setup",
		Short: "Build the Python runtime",
		Long: `Builds CPython for WebAssembly from pinned sources, into your cache folder. It takes
a few minutes and no root, and carries on if it was interrupted. The other commands
do this by themselves when they first need it.

With --data it also builds the data runtime, with which code that uses numpy and
pandas runs in wasm and needs no Docker. Nothing builds that one unasked.`,
		Example: "  mayfly setup\n  mayfly setup --data\n  mayfly setup --from mayfly-linux-amd64.tar.gz",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			if err := setUp(command.Context(), config, options); err != nil {
				return err
			}
			say("ready")
			return nil
		},
	}
	command.Flags().StringVar(&options.From, "from", "", "take the runtime from this release `ARCHIVE` instead of building it")
	command.Flags().BoolVar(&options.Data, "data", false, "set up the data runtime too: numpy and pandas in wasm")
	return command
}

func setUp(ctx context.Context, config mayfly.Config, options mayfly.SetupOptions) error {
	step, stop := progress.Start(say)
	defer stop()
	options.Progress = step
	return mayfly.Setup(ctx, config, options)
}

// open starts a sandbox, after setting up if this is the first use.
func (a *app) open(ctx context.Context, config mayfly.Config, readers ...metric.Reader) (*mayfly.Sandbox, error) {
	if err := a.startTelemetry(ctx, readers...); err != nil {
		return nil, err
	}
	options, err := a.join(config)
	if err != nil {
		return nil, err
	}
	sandbox, err := mayfly.NewWithOptions(ctx, config, options)
	if !errors.Is(err, mayfly.ErrNotSetUp) {
		return sandbox, err
	}
	say("first use: building the Python runtime, which takes a few minutes, once")
	if err := setUp(ctx, config, mayfly.SetupOptions{}); err != nil {
		return nil, err
	}
	return mayfly.NewWithOptions(ctx, config, options)
}

func (a *app) startTelemetry(ctx context.Context, readers ...metric.Reader) error {
	stop, err := telemetry.Start(ctx, version(), readers...)
	if err != nil {
		return usagef("the OTEL_ variables: %w", err)
	}
	a.stopTelemetry = stop
	return nil
}
