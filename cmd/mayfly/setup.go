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
		Short: "Build the Python runtimes, and the container image",
		Long: `Builds CPython for WebAssembly from pinned sources, into your cache folder. It takes
a few minutes and no root, and carries on if it was interrupted. The other commands
do this by themselves when they first need it.

The flags add parts, which nothing builds unasked. Each library is built once and
kept, so a later version of mayfly builds only those that have changed.`,
		Example: "  mayfly setup --data\n  mayfly setup --all\n  mayfly setup --from mayfly-linux-amd64.tar.gz",
		Args:    cobra.NoArgs,
	}
	var options mayfly.SetupOptions
	flags := command.Flags()
	flags.StringVar(&options.From, "from", "", "take the runtime from this release `ARCHIVE` instead of building it")
	flags.BoolVar(&options.Data, "data", false, "set up the data runtime too: pandas, charts and reports in wasm")
	flags.BoolVar(&options.Science, "science", false,
		"set up the data and science runtimes too: scipy, scikit-learn and statsmodels in wasm")
	flags.BoolVar(&options.Image, "image", false, "build the container image too, for the gvisor engine")
	flags.BoolVar(&options.All, "all", false, "set up every runtime, and the image if Docker can be reached")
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
