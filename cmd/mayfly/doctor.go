package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/gvisor"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

const embeddedRuntime = "inside this program"

func (a *app) doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that mayfly works here, and say what is missing",
		Long: `Checks the settings, the runtime, the store, and Docker or the cluster, and tries a run on each engine.
It builds nothing. It exits 4 if a check fails; what Docker lacks is a warning.`,
		Args: cobra.NoArgs,
	}
	d := &doctor{app: a}
	command.Flags().BoolVar(&d.json, "json", false, "print JSON Lines")
	command.RunE = func(command *cobra.Command, _ []string) error {
		d.examine(command.Context())
		if d.failed {
			return exitError{code: exitUnavailable, cause: d.err}
		}
		return d.err
	}
	return command
}

// A doctor makes the checks. Each of them reports what it finds, and returns whether its subject is sound.
type doctor struct {
	report
	app    *app
	config mayfly.Config
}

func (d *doctor) examine(ctx context.Context) {
	if !d.checkSettings() {
		return
	}
	dir, sound := d.checkRuntime()
	if !sound {
		return
	}
	hasData := d.checkOptional(cpython.Data, dir, "pandas and charts need")
	hasScience := d.checkOptional(cpython.Science, dir, "scipy, scikit-learn and statsmodels need")

	options, err := d.app.sandboxOptions(d.config)
	if err != nil {
		d.fail("nats", err)
		return
	}
	options.Progress = d.app.progressLogger()
	hasDocker := false
	if !inCluster(d.config) {
		hasDocker = d.checkDocker(ctx)
	} else if !d.checkCluster(ctx, options.Workers) {
		return
	}

	options.Serving = true // The trial runs then go where a server's would.
	sandbox, err := mayfly.NewWithOptions(ctx, d.config, options)
	if err != nil {
		d.fail("start", err)
		return
	}
	defer sandbox.Close()
	if !inCluster(d.config) {
		d.ok("store", d.config.Store.Dir)
	}

	d.checkJail(sandbox.Isolation())
	d.tryEngines(ctx, sandbox, hasDocker)
	if hasData {
		d.tryLibrary(ctx, sandbox, "pandas")
	}
	if hasScience {
		d.tryLibrary(ctx, sandbox, "scipy")
	}
	if !d.config.Policy.Screen {
		d.warn("screen", "policy.screen is off: the sandbox holds, but refusals come late and are harder to read")
	}
}

func (d *doctor) checkSettings() bool {
	config, err := d.app.loadConfig()
	if err != nil {
		d.fail("settings", err)
		return false
	}
	d.ok("settings", cmp.Or(d.app.configPath, "the defaults")+" and the environment")

	// The trial runs need no pool, and are nobody's to record.
	config.GVisor.Pool = 0
	config.Audit.Enabled = false
	d.config = config
	return true
}

const outdated = "another version of mayfly built it, so it may have faults that are corrected in this one: "

// checkRuntime also returns the runtimes' folder.
func (d *doctor) checkRuntime() (dir string, sound bool) {
	dir, err := cpython.Dir(d.config.Runtime.Dir)
	if err != nil && !cpython.Base.Embedded() {
		d.fail("runtime", err)
		return "", false
	}
	err = cpython.Base.Check(dir)
	if errors.Is(err, mayfly.ErrNotSetUp) {
		err = fmt.Errorf(`%w: run "mayfly setup"`, err)
	}
	if err != nil {
		d.fail("runtime", err)
		return "", false
	}

	if cpython.Base.Embedded() {
		d.ok("runtime", embeddedRuntime)
	} else {
		d.ok("runtime", cpython.Base.Path(dir))
	}
	if cpython.Base.Outdated(dir) {
		d.warn("runtime", outdated+`run "mayfly setup"`)
	}
	return dir, true
}

// checkOptional only warns if a runtime is absent, and then says what needs Docker for want of it.
func (d *doctor) checkOptional(kind *cpython.Kind, dir, whatNeeds string) bool {
	name := kind.Name()
	if !kind.Present(dir) {
		d.warn(name, fmt.Sprintf("there is no %s runtime, so %s Docker: %s", name, whatNeeds, kind.Advice(dir)))
		return false
	}
	if err := kind.Check(dir); err != nil {
		d.fail(name, fmt.Errorf("%w: run %q", err, kind.Command()))
		return false
	}

	if kind.Embedded() {
		d.ok(name, embeddedRuntime)
	} else {
		d.ok(name, kind.Path(dir))
	}
	if kind.Outdated(dir) {
		d.warn(name, outdated+kind.Advice(dir))
	}
	return true
}

// checkCluster only warns if there are no workers, since mayfly works without.
func (d *doctor) checkCluster(ctx context.Context, workers engines.Remote) bool {
	server := d.app.cluster.Server()
	d.ok("nats", fmt.Sprintf("version %s at %s", server.Version, server.Address))

	replicas, err := d.app.cluster.Replicas(ctx)
	if err != nil {
		d.fail("store", err)
		return false
	}
	d.ok("store", fmt.Sprintf("%q in JetStream, replicas: %d", d.config.Cluster.Name, replicas))

	if err := workers.Find(ctx); err != nil && d.config.Router.Forbid != mayfly.EngineGVisor {
		d.warn("workers", err.Error())
	}
	return true
}

// checkDocker only warns, since mayfly works without. It returns whether the gvisor engine ought to start.
func (d *doctor) checkDocker(ctx context.Context) bool {
	if d.config.Router.Forbid == mayfly.EngineGVisor {
		return false
	}
	daemon, err := docker.Connect(ctx, d.config.GVisor.Host)
	if err != nil {
		d.warn("docker", err.Error())
		return false
	}
	defer daemon.Close()
	d.ok("docker", fmt.Sprintf("version %s at %s", daemon.About.ServerVersion, daemon.DaemonHost()))

	missing := daemon.MissingFeatures()
	for _, err := range missing {
		d.warn("docker", err.Error())
	}
	if !daemon.About.SwapLimit {
		d.warn("docker", "the kernel does not account for swap, so a container may swap past its memory limit: "+
			"boot with swapaccount=1")
	}

	_, imageErr := daemon.ImageID(ctx, d.config.GVisor.Image)
	if imageErr != nil {
		d.warn("image", imageErr.Error())
	} else {
		d.ok("image", d.config.GVisor.Image)
	}
	if daemon.ImageOutdated(ctx, d.config.GVisor.Image) {
		d.warn("image", outdated+`run "mayfly image build"`)
	}

	watched, err := daemon.WatchDir()
	if err != nil {
		d.warn("egress", "attempts at the network will fail unseen, and ban nobody: "+err.Error())
	} else {
		d.ok("egress", "watched through "+watched)
	}
	if imageErr != nil || len(missing) > 0 {
		return false
	}
	if d.config.GVisor.Restore {
		d.checkRestore(ctx, daemon)
	}
	return true
}

// checkRestore only warns, since a checkpoint only saves time.
func (d *doctor) checkRestore(ctx context.Context, daemon *docker.Daemon) {
	err := daemon.CanRestore()
	if err == nil {
		err = withContainerEngine(ctx, d.config, (*gvisor.Engine).CheckRestore)
	}
	switch {
	case err == nil:
		d.ok("restore", "containers start from a checkpoint, with the libraries imported")
	case errors.Is(err, gvisor.ErrNoCheckpoint):
		d.warn("restore", err.Error()+`: run "mayfly image build", or a server will make one`)
	default:
		d.warn("restore", "no checkpoint is used, so only a pool's idle containers have the libraries imported: "+
			err.Error())
	}
}

// checkJail only warns, since wasm is a wall by itself.
func (d *doctor) checkJail(isolation mayfly.Isolation) {
	for _, missing := range isolation.Missing {
		d.warn("jail", "the wall round wasm is not whole: "+missing)
	}
	switch {
	case !isolation.Children:
		d.warn("jail", "a server runs wasm in its own process, beside the keys and the store")
	case len(isolation.Missing) == 0:
		d.ok("jail", "a server runs wasm in child processes, under seccomp, Landlock and no_new_privs")
	}
}

func (d *doctor) tryEngines(ctx context.Context, sandbox *mayfly.Sandbox, hasDocker bool) {
	available := sandbox.Engines(ctx)
	if hasDocker && len(available) == 1 {
		available = append(available, engines.Info{Name: mayfly.EngineGVisor}) // the trial will say what is wrong
	}
	for _, engine := range available {
		result := d.try(ctx, sandbox, engine.Name, mayfly.Request{Code: "6 * 7", Engine: engine.Name})
		if result == nil {
			continue
		}
		if result.Value == nil || result.Value.Text != "42" {
			d.fail(engine.Name, fmt.Errorf("a trial run gave %+v for 6 * 7", result.Value))
			continue
		}
		about := fmt.Sprintf("Python %s, %d modules, %s", engine.Python, len(engine.Modules), engine.Isolation)
		d.ok(engine.Name, about)
	}
}

func (d *doctor) tryLibrary(ctx context.Context, sandbox *mayfly.Sandbox, name string) {
	code := "import numpy, " + name + ` as library
print(f"{library.__name__} {library.__version__} on numpy {numpy.__version__}, in wasm", end="")`
	if result := d.try(ctx, sandbox, name, mayfly.Request{Code: code, Engine: mayfly.EngineWasm}); result != nil {
		d.ok(name, result.Stdout)
	}
}

// try returns the result of a run that succeeded. Of any other it reports what happened, and returns nil.
func (d *doctor) try(ctx context.Context, sandbox *mayfly.Sandbox, check string, trial mayfly.Request) *mayfly.Result {
	result, err := sandbox.Run(ctx, trial)
	switch {
	case err != nil:
		d.fail(check, err)
	case result.Status == mayfly.StatusDenied:
		d.warn(check, "not tried: "+result.Error.Message)
	case result.Status != mayfly.StatusSuccess:
		d.fail(check, fmt.Errorf("a trial run ended as %s: %+v", result.Status, result.Error))
	default:
		return result
	}
	return nil
}
