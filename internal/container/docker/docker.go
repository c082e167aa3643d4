// Package docker finds a Docker daemon, checks what it can do for mayfly, and gives it the image.
package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/docker/docker/api/types/system"
	"github.com/docker/docker/client"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"
	"golang.org/x/sys/unix"
)

// Runtime is the only container runtime that mayfly runs code under.
const Runtime = "runsc"

// connectTimeout is how long a daemon may take to give its first answer.
const connectTimeout = 10 * time.Second

//nolint:staticcheck // Docker is a name, so it has a capital.
var errNoRunsc = errors.New(`Docker has no runtime named runsc, and mayfly uses no other: ` +
	`install gVisor, run "runsc install" and restart Docker`)

// A Daemon is a Docker daemon that has answered.
type Daemon struct {
	*client.Client
	About system.Info

	contextName string // the Docker context that led to it, if one did
}

// Connect reaches the daemon at host. With no host, it reaches the one that the docker
// command would: that of DOCKER_HOST, of the current Docker context, or the default.
func Connect(ctx context.Context, host string) (*Daemon, error) {
	endpoint, err := findEndpoint(host)
	if err != nil {
		return nil, err
	}
	// The client would otherwise add each of its requests to the application's telemetry.
	options := []client.Opt{
		client.WithAPIVersionNegotiation(),
		client.WithTraceProvider(tracenoop.NewTracerProvider()),
		client.WithTraceOptions(otelhttp.WithMeterProvider(noop.NewMeterProvider())),
	}
	connection, err := client.NewClientWithOpts(append(options, endpoint.options...)...)
	if err != nil {
		return nil, fmt.Errorf("the address of Docker is wrong: %w", err)
	}

	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	about, err := connection.Info(ctx)
	if err != nil {
		_ = connection.Close()
		return nil, withRemedy(ctx, err, endpoint.contextName)
	}
	return &Daemon{Client: connection, About: about, contextName: endpoint.contextName}, nil
}

// withRemedy rewords the usual failures to connect, so that they say what to do.
func withRemedy(ctx context.Context, err error, contextName string) error {
	if errors.Is(err, os.ErrPermission) {
		return errors.New("this user may not use Docker: add it to the docker group")
	}
	if !client.IsErrConnectionFailed(err) && ctx.Err() == nil {
		return err
	}
	if contextName != "" {
		return fmt.Errorf("no Docker engine answers in the Docker context %q: "+
			"start it, choose another context, or set DOCKER_HOST or gvisor.host", contextName)
	}
	return errors.New(`no Docker engine answers: start one with runsc ("make gvisor-up" does), ` +
		`and set DOCKER_HOST or gvisor.host`)
}

// Local reports whether the daemon may be on this machine.
func (d *Daemon) Local() bool { return strings.HasPrefix(d.DaemonHost(), "unix://") }

// MissingFeatures returns each reason why the daemon cannot keep mayfly's promises.
func (d *Daemon) MissingFeatures() []error {
	var reasons []error
	if _, ok := d.About.Runtimes[Runtime]; !ok {
		reasons = append(reasons, errNoRunsc)
	}
	if !d.About.MemoryLimit {
		reasons = append(reasons, missingController("memory"))
	}
	if !d.About.CPUCfsQuota {
		reasons = append(reasons, missingController("cpu"))
	}
	if !d.About.PidsLimit {
		reasons = append(reasons, missingController("pids"))
	}
	return reasons
}

func missingController(name string) error {
	return fmt.Errorf("the %s cgroup controller is not enabled for Docker, which then cannot limit a container", name)
}

// WatchDir returns the folder that deploy/runsc-watched takes trace points from.
func (d *Daemon) WatchDir() (string, error) {
	const flag = "--mayfly-watch="
	args := d.About.Runtimes[Runtime].Args
	if len(args) == 0 || !strings.HasPrefix(args[0], flag) {
		return "", errors.New("the runsc runtime does not start through runsc-watched (see docs/containers.md)")
	}
	if !d.Local() {
		return "", errors.New("the daemon is on another machine")
	}
	dir := strings.TrimPrefix(args[0], flag)
	if err := unix.Access(dir, unix.W_OK); err != nil {
		return "", fmt.Errorf("the folder of --mayfly-watch, %s, cannot be written: %w", dir, err)
	}
	return dir, nil
}
