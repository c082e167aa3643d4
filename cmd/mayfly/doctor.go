package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/cpython"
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
		Long:  "Checks the settings and the runtime, and tries a run. It builds nothing. It exits 4 if a check fails.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := a.config()
			if r.check("settings", err, cmp.Or(a.configPath, "the defaults")+" and the environment") {
				r.examine(command.Context(), config)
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

func (r *report) examine(ctx context.Context, config mayfly.Config) {
	where := "inside this program"
	dir, err := cpython.Dir(config.Runtime.Dir)
	if !cpython.Embedded() {
		where = cpython.Path(dir)
	}
	if err == nil || cpython.Embedded() {
		err = cpython.Check(dir)
	}
	if errors.Is(err, mayfly.ErrNotSetUp) {
		err = fmt.Errorf(`%w: run "mayfly setup"`, err)
	}
	if !r.check("runtime", err, where) {
		return
	}
	sandbox, err := mayfly.New(ctx, config)
	if err != nil {
		r.check(mayfly.EngineWasm, err, "")
		return
	}
	defer sandbox.Close()
	for _, engine := range sandbox.Engines() {
		result, err := sandbox.Run(ctx, mayfly.Request{Code: "6 * 7", Engine: engine.Name})
		if err == nil && (result.Value == nil || result.Value.Text != "42") {
			err = fmt.Errorf("a trial run ended as %s: %+v", result.Status, result.Error)
		}
		r.check(engine.Name, err, fmt.Sprintf("Python %s, %d modules, %s", engine.Python, len(engine.Modules), engine.Isolation))
	}
	if !config.Policy.Screen {
		r.add(finding{"screen", "warning", "policy.screen is off: the sandbox holds, but refusals come late and are harder to read"})
	}
}
