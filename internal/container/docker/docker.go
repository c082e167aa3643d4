// Package docker finds out what a Docker daemon offers mayfly, and gives it the image.
package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/sys/unix"
)

// Runtime is the only one that mayfly runs code under.
const Runtime = "runsc"

const patience = 10 * time.Second

// A Daemon is one that has answered.
type Daemon struct {
	*client.Client
	About system.Info
}

// Connect reaches the daemon at host, or else at DOCKER_HOST or Docker's default.
func Connect(ctx context.Context, host string) (*Daemon, error) {
	options := []client.Opt{
		client.FromEnv, client.WithAPIVersionNegotiation(),
		client.WithTraceProvider(tracenoop.NewTracerProvider()), client.WithTraceOptions(otelhttp.WithMeterProvider(noop.NewMeterProvider())),
	}
	if host != "" {
		options = append(options, client.WithHost(host))
	}
	c, err := client.NewClientWithOpts(options...)
	if err != nil {
		return nil, fmt.Errorf("the address of Docker is wrong: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	about, err := c.Info(ctx)
	switch {
	case err == nil:
		return &Daemon{c, about}, nil
	case errors.Is(err, os.ErrPermission):
		err = errors.New("this user may not use Docker: add it to the docker group")
	case client.IsErrConnectionFailed(err), ctx.Err() != nil:
		err = errors.New(`no Docker engine answers: start one with runsc ("make gvisor-up" does), and set DOCKER_HOST or gvisor.host`)
	}
	_ = c.Close()
	return nil, err
}

// Local reports whether the daemon may be on this machine.
func (d *Daemon) Local() bool { return strings.HasPrefix(d.DaemonHost(), "unix://") }

// Lacks returns each reason why the daemon cannot keep mayfly's promises.
func (d *Daemon) Lacks() (reasons []error) {
	if _, ok := d.About.Runtimes[Runtime]; !ok {
		reasons = append(reasons, errors.New(`Docker has no runtime named runsc, and mayfly uses no other: install gVisor, run "runsc install" and restart Docker`)) //nolint:staticcheck // it is a name
	}
	for _, limit := range []struct {
		works bool
		name  string
	}{{d.About.MemoryLimit, "memory"}, {d.About.CPUCfsQuota, "cpu"}, {d.About.PidsLimit, "pids"}} {
		if !limit.works {
			reasons = append(reasons, fmt.Errorf("the %s cgroup controller is not enabled for Docker, which then cannot limit a container", limit.name))
		}
	}
	return reasons
}

// ImageID returns the image that a name stands for now.
func (d *Daemon) ImageID(ctx context.Context, name string) (string, error) {
	image, err := d.ImageInspect(ctx, name)
	switch {
	case cerrdefs.IsNotFound(err):
		return "", fmt.Errorf(`there is no image %s: run "mayfly image build"`, name)
	case err != nil:
		return "", err
	case image.Config != nil && len(image.Config.Volumes) > 0:
		return "", fmt.Errorf("the image %s declares a volume, which the code could fill without limit", name)
	}
	return image.ID, nil
}

// WatchDir returns the folder that deploy/runsc-watched takes trace points from.
func (d *Daemon) WatchDir() (string, error) {
	first, _, _ := strings.Cut(strings.Join(d.About.Runtimes[Runtime].Args, "\x00"), "\x00")
	dir, ok := strings.CutPrefix(first, "--mayfly-watch=")
	switch {
	case !ok:
		return "", errors.New("the runsc runtime does not start through runsc-watched (see docs/containers.md)")
	case !d.Local():
		return "", errors.New("the daemon is on another machine")
	}
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return "", fmt.Errorf("the folder of --mayfly-watch, %s, cannot be written: %w", dir, err)
	}
	return dir, nil
}
