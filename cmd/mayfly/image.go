package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
)

func (a *app) imageCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "build",
		Short: "Build the image that the gvisor engine runs",
		Long: `Builds the image from Debian's packages and pinned wheels, with no registry, and gives
it to Docker under the name in gvisor.image. It does nothing if that is up to date.
Packages added earlier are kept. A mayfly that is running goes on with the old image.`,
		Example: "  mayfly image build\n  mayfly image build --package polars --package 'duckdb>=1.1'",
		Args:    cobra.NoArgs,
	}
	var build docker.Build
	command.Flags().StringArrayVar(&build.Packages, "package", nil,
		"add the wheel of this `NAME`, with a version if you like; may be repeated")
	command.Flags().BoolVar(&build.Afresh, "afresh", false, "build it anew, without the packages added earlier")
	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, _ []string) error {
		return buildImage(ctx, config.GVisor, build)
	})
	return group("image", "Manage the container image", command)
}

func buildImage(ctx context.Context, config mayfly.GVisorConfig, build docker.Build) error {
	daemon, err := docker.Connect(ctx, config.Host)
	if err != nil {
		return err
	}
	defer daemon.Close()

	report, stop := progress.Start(say)
	defer stop()
	build.Name = config.Image
	build.Progress = report
	err = daemon.BuildImage(ctx, build)
	if errors.Is(err, docker.ErrBadPackage) {
		return usageError(err)
	}
	if err != nil {
		return err
	}
	say("the image %s is ready", build.Name)
	return nil
}
