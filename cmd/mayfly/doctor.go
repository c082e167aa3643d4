package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// A finding is one line of the doctor's report.
type finding struct {
	Check  string `json:"check"`
	State  string `json:"state"` // "ok", "warning" or "failed"
	Detail string `json:"detail"`
}

type report struct {
	json   bool
	failed bool
	err    error
}

func (r *report) add(f finding) {
	var err error
	if r.failed = r.failed || f.State == "failed"; r.json {
		err = printJSON(os.Stdout, f)
	} else {
		_, err = fmt.Printf("%-8s%-10s%s\n", f.State, f.Check, oneLine(f.Detail))
	}
	r.err = cmp.Or(r.err, err)
}

// check reports the error if there is one, and whether there was none.
func (r *report) check(name string, err error, detail string) bool {
	if err != nil {
		r.add(finding{name, "failed", err.Error()})
	} else {
		r.add(finding{name, "ok", detail})
	}
	return err == nil
}

func (a *app) doctor() *cobra.Command {
	var r report
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check that mayfly works here, and say what is missing",
		Long:  "Checks the settings, the runtime, the store, and Docker or the cluster, and tries a run on each engine.\nIt builds nothing. It exits 4 if a check fails; what Docker lacks is a warning.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := a.config()
			if r.check("settings", err, cmp.Or(a.configPath, "the defaults")+" and the environment") {
				r.examine(command.Context(), a, config)
			}
			if r.failed {
				return exitError{exitUnavailable, r.err}
			}
			return r.err
		},
	}
	command.Flags().BoolVar(&r.json, "json", false, "print JSON Lines")
	return command
}

func (r *report) examine(ctx context.Context, a *app, config mayfly.Config) {
	where := "inside this program"
	dir, err := cpython.Dir(config.Runtime.Dir)
	if !cpython.Base.Embedded() {
		where = cpython.Base.Path(dir)
	}
	if err == nil || cpython.Base.Embedded() {
		err = cpython.Base.Check(dir)
	}
	if errors.Is(err, mayfly.ErrNotSetUp) {
		err = fmt.Errorf(`%w: run "mayfly setup"`, err)
	}
	if !r.check("runtime", err, where) {
		return
	}
	hasData := r.examineData(dir)
	config.GVisor.Pool, config.Audit.Enabled = 0, false
	clustered := config.Cluster.NATSURL != ""
	var options mayfly.Options
	if clustered {
		options, err = a.join(config)
		if !r.examineCluster(ctx, a, config, options, err) {
			return
		}
	}
	dockerSound := !clustered && r.examineDocker(ctx, config)
	sandbox, err := mayfly.NewWithOptions(ctx, config, options)
	if err != nil {
		r.check("start", err, "")
		return
	}
	if !clustered {
		r.check("store", nil, config.Store.Dir)
	}
	defer sandbox.Close()
	offers := sandbox.Engines(ctx)
	if len(offers) == 1 && dockerSound {
		offers = append(offers, engines.Info{Name: mayfly.EngineGVisor}) // the trial will say what is wrong
	}
	for _, engine := range offers {
		result, err := sandbox.Run(ctx, mayfly.Request{Code: "6 * 7", Engine: engine.Name})
		if err == nil && result.Status == mayfly.StatusDenied {
			r.add(finding{engine.Name, "warning", "not tried: " + result.Error.Message})
			continue
		} else if err == nil && (result.Value == nil || result.Value.Text != "42") {
			err = fmt.Errorf("a trial run ended as %s: %+v", result.Status, result.Error)
		}
		r.check(engine.Name, err, fmt.Sprintf("Python %s, %d modules, %s", engine.Python, len(engine.Modules), engine.Isolation))
	}
	if hasData {
		r.tryData(ctx, sandbox)
	}
	if !config.Policy.Screen {
		r.add(finding{"screen", "warning", "policy.screen is off: the sandbox holds, but refusals come late and are harder to read"})
	}
}

// examineCluster reports whether the store is there. mayfly works without workers.
func (r *report) examineCluster(ctx context.Context, a *app, config mayfly.Config, options mayfly.Options, joining error) bool {
	if joining != nil {
		return r.check("nats", joining, "")
	}
	r.check("nats", nil, fmt.Sprintf("version %s at %s", a.conn.ConnectedServerVersion(), a.conn.ConnectedAddr()))
	replicas, err := a.shared.Replicas(ctx)
	if !r.check("store", err, fmt.Sprintf("%q in JetStream, replicas: %d", config.Cluster.Name, replicas)) {
		return false
	}
	if err := options.Workers.Find(ctx); err != nil && config.Router.Forbid != mayfly.EngineGVisor {
		r.add(finding{"workers", "warning", err.Error()})
	}
	return true
}

// examineData reports whether there is a sound data runtime. mayfly works without one.
func (r *report) examineData(dir string) bool {
	const remedy = `run "mayfly setup --data"`
	if !cpython.Data.Present(dir) {
		r.add(finding{"data", "warning", "there is no data runtime, so numpy and pandas need Docker: " + remedy})
		return false
	}
	where, err := cpython.Data.Path(dir), cpython.Data.Check(dir)
	if err != nil {
		err = fmt.Errorf("%w: %s", err, remedy)
	} else if cpython.Data.Embedded() {
		where = "inside this program"
	}
	return r.check("data", err, where)
}

func (r *report) tryData(ctx context.Context, sandbox *mayfly.Sandbox) {
	const code = `import numpy, pandas; print(f"pandas {pandas.__version__} on numpy {numpy.__version__}, in wasm", end="")`
	result, err := sandbox.Run(ctx, mayfly.Request{Code: code, Engine: mayfly.EngineWasm})
	switch {
	case err != nil:
		r.check("pandas", err, "")
	case result.Status == mayfly.StatusDenied:
		r.add(finding{"pandas", "warning", "not tried: " + result.Error.Message})
	case result.Status != mayfly.StatusSuccess:
		r.check("pandas", fmt.Errorf("a trial run ended as %s: %+v", result.Status, result.Error), "")
	default:
		r.check("pandas", nil, result.Stdout)
	}
}

// examineDocker only warns, since mayfly works without. It reports whether the engine ought to start.
func (r *report) examineDocker(ctx context.Context, config mayfly.Config) bool {
	warn := func(check string, err error) bool {
		if err != nil {
			r.add(finding{check, "warning", err.Error()})
		}
		return err != nil
	}
	if config.Router.Forbid == mayfly.EngineGVisor {
		return false
	}
	daemon, err := docker.Connect(ctx, config.GVisor.Host)
	if warn("docker", err) {
		return false
	}
	defer daemon.Close()
	r.check("docker", nil, fmt.Sprintf("version %s at %s", daemon.About.ServerVersion, daemon.DaemonHost()))
	for _, lack := range daemon.Lacks() {
		warn("docker", lack)
	}
	if !daemon.About.SwapLimit {
		warn("docker", errors.New("the kernel does not account for swap, so a container may swap past its memory limit: boot with swapaccount=1"))
	}
	if _, err = daemon.ImageID(ctx, config.GVisor.Image); !warn("image", err) {
		r.check("image", nil, config.GVisor.Image)
	}
	if dir, err := daemon.WatchDir(); err != nil {
		warn("egress", fmt.Errorf("attempts at the network will fail unseen, and ban nobody: %w", err))
	} else {
		r.check("egress", nil, "watched through "+dir)
	}
	return err == nil && len(daemon.Lacks()) == 0
}
