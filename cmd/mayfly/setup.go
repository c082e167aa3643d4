package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
)

func (a *app) setupCommand() *cobra.Command {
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
	}
	var options mayfly.SetupOptions
	flags := command.Flags()
	flags.StringVar(&options.From, "from", "", "take the runtime from this release `ARCHIVE` instead of building it")
	flags.BoolVar(&options.Data, "data", false, "set up the data runtime too: numpy and pandas in wasm")
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, _ []string) error {
		if err := setUp(ctx, config, options); err != nil {
			return err
		}
		say("ready")
		return nil
	})
	return command
}

func setUp(ctx context.Context, config mayfly.Config, options mayfly.SetupOptions) error {
	report, stop := progress.Start(say)
	defer stop()
	options.Progress = report
	return mayfly.Setup(ctx, config, options)
}
