package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

// requestFlags are what run and explain share.
type requestFlags struct {
	given func(flag string) bool

	request mayfly.Request
	paths   []string
	timeout time.Duration
	memory  string
	json    bool
}

func newRequestFlags(command *cobra.Command) *requestFlags {
	flags := command.Flags()
	f := &requestFlags{given: flags.Changed}
	flags.StringVarP(&f.request.Code, "code", "c", "", "take this `CODE` instead of a script")
	addFileFlag(command, &f.paths)
	flags.BoolVar(&f.request.Script, "script", false, "take the code for plain Python, with no magics")
	flags.BoolVar(&f.json, "json", false, "print one line of JSON")
	flags.DurationVar(&f.timeout, "timeout", 0, "the time limit, such as 5s (default limits.timeout)")
	flags.StringVar(&f.memory, "memory", "", "the memory limit, a `SIZE` such as 128MiB (default limits.memory)")
	flags.StringVar(&f.request.Engine, "engine", mayfly.EngineAuto, "`NAME` of the engine: auto, wasm or gvisor")
	flags.StringVar(&f.request.User, "user", "", "`NAME` of the user that this is for (default local)")
	flags.StringVar(&f.request.Notebook, "notebook", "",
		"carry variables and files over from earlier runs with this `NAME`")

	completeWith(command, "engine", []string{mayfly.EngineAuto, mayfly.EngineWasm, mayfly.EngineGVisor})
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"py"}, cobra.ShellCompDirectiveFilterFileExt)
	command.Args = cobra.MaximumNArgs(1)
	return f
}

// prepare returns the request. It also changes the settings to suit it, since flags may raise the limits, which a
// request can only lower.
func (f *requestFlags) prepare(config *mayfly.Config, args []string) (mayfly.Request, error) {
	request := f.request
	config.GVisor.Pool = 0 // there will be no second run

	if f.given("timeout") {
		if f.timeout < time.Millisecond {
			return request, usagef("--timeout must be at least 1ms")
		}
		config.Limits.Timeout = f.timeout
	}
	if f.given("memory") {
		size, err := settings.ParseSize(f.memory)
		if err != nil || size == 0 {
			return request, usagef(`--memory: %q is not a size, such as "128MiB"`, f.memory)
		}
		request.Memory = size
		config.Limits.Memory = max(size, config.Limits.Memory)
	}

	var err error
	request.Code, err = f.code(args, config.Limits.Code)
	if err != nil {
		return request, err
	}
	request.Files, err = filesAt(f.paths, config.Limits.InputFiles)
	return request, err
}

func (f *requestFlags) code(args []string, limit int64) (string, error) {
	hasScript := len(args) == 1
	if hasScript == f.given("code") {
		return "", usagef("give one of a script, -c CODE, or - to read the code from standard input")
	}
	if hasScript {
		return readScript(args[0], limit)
	}
	return f.request.Code, nil
}
