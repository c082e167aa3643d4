package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines/gvisor"
	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
)

func (a *app) imageCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "build",
		Short: "Build the image that the gvisor engine runs",
		Long: `Builds the image from Debian's packages and pinned wheels, with no registry, and gives
it to Docker under the name in gvisor.image. It does nothing if that is up to date.
Packages added earlier are kept. A mayfly that is running goes on with the old image.

If Docker can restore containers, this also saves the checkpoint that they start from.`,
		Example: "  mayfly image build\n  mayfly image build --package polars --package 'duckdb>=1.1'",
		Args:    cobra.NoArgs,
	}
	var build docker.Build
	command.Flags().StringArrayVar(&build.Packages, "package", nil,
		"add the wheel of this `NAME`, with a version if you like; may be repeated")
	command.Flags().BoolVar(&build.Afresh, "afresh", false, "build it anew, without the packages added earlier")
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, _ []string) error {
		return buildImage(ctx, config, build)
	})
	return group("image", "Manage the container image", command)
}

func buildImage(ctx context.Context, config mayfly.Config, build docker.Build) error {
	daemon, err := docker.Connect(ctx, config.GVisor.Host)
	if err != nil {
		return err
	}
	defer daemon.Close()

	report, stop := progress.Start(say)
	defer stop()
	build.Name = config.GVisor.Image
	build.Progress = report
	err = daemon.BuildImage(ctx, build)
	if errors.Is(err, docker.ErrBadPackage) {
		return usageError(err)
	}
	if err != nil {
		return err
	}
	if config.GVisor.Restore && daemon.CanRestore() == nil {
		err = makeCheckpoint(ctx, config, report)
	}
	if err != nil && ctx.Err() == nil {
		say("containers will start without a checkpoint: %v", err)
	}
	say("the image %s is ready", build.Name)
	return ctx.Err()
}

// makeCheckpoint is for the sake of "mayfly run", which ends too soon to make one itself.
func makeCheckpoint(ctx context.Context, config mayfly.Config, report func(step string)) error {
	return withContainerEngine(ctx, config, func(engine *gvisor.Engine) error {
		if errors.Is(engine.CheckRestore(), gvisor.ErrNoCheckpoint) {
			report("Saving a checkpoint with the libraries imported")
		}
		return engine.Checkpoint(ctx)
	})
}

// withContainerEngine starts the gvisor engine by itself, with no pool, for as long as the call takes.
func withContainerEngine(ctx context.Context, config mayfly.Config, call func(*gvisor.Engine) error) error {
	config.GVisor.Pool = 0
	engine, err := mayfly.NewContainerEngine(ctx, config)
	if err != nil {
		return err
	}
	defer engine.Close()
	containers, ok := engine.(*gvisor.Engine)
	if !ok {
		return errors.ErrUnsupported
	}
	return call(containers)
}
