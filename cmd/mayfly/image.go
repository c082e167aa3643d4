package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
)

func (a *app) image() *cobra.Command {
	var build docker.Build
	command := &cobra.Command{
		Use:   "build",
		Short: "Build the image that the gvisor engine runs",
		Long: `Builds the image from Debian's packages and pinned wheels, with no registry, and gives
it to Docker under the name in gvisor.image. It does nothing if that is up to date.
Packages added earlier are kept. A mayfly that is running goes on with the old image.`,
		Example: "  mayfly image build\n  mayfly image build --package polars --package 'duckdb>=1.1'",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			daemon, err := docker.Connect(command.Context(), config.GVisor.Host)
			if err != nil {
				return err
			}
			defer daemon.Close()
			step, stop := progress.Start(say)
			defer stop()
			build.Name, build.Progress = config.GVisor.Image, step
			if err = daemon.BuildImage(command.Context(), build); errors.Is(err, docker.ErrBadPackage) {
				return exitError{exitUsage, err}
			} else if err == nil {
				say("the image %s is ready", build.Name)
			}
			return err
		},
	}
	command.Flags().StringArrayVar(&build.Packages, "package", nil, "add the wheel of this `NAME`, with a version if you like; may be repeated")
	command.Flags().BoolVar(&build.Afresh, "afresh", false, "build it anew, without the packages added earlier")
	return group("image", "Manage the container image", command)
}
