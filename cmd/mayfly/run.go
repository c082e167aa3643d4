package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/outdir"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [SCRIPT | -c CODE | -]",
		Short: "Run a script in a new sandbox",
		Long: `Runs Python in a new sandbox, as __main__ in /mnt/data, where it finds each --file.

Output is shown as it comes, with terminal escapes spelt out, and then the value of
the last expression. Files that the code writes are kept only with --out. With --json
the whole result is one line, and its stdout is exact.`,
		Example: `  mayfly run -c '2 ** 100'
  mayfly run analyse.py --file sales.csv --out results
  echo 'print("hello")' | mayfly run - --json`,
	}
	flags := newRequestFlags(command)
	var outPath string
	addOutFlag(command, &outPath)

	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		request, err := flags.prepare(&config, args)
		if err != nil {
			return err
		}
		request.StdinReader = os.Stdin

		saver := saver{quiet: flags.json, spared: slices.Concat(args, []string{a.configPath})}
		for _, input := range request.Files {
			saver.spared = append(saver.spared, input.Path)
		}
		if outPath != "" {
			saver.out, err = outdir.Open(outPath)
			if err != nil {
				return usagef("--out: %w", err)
			}
			defer saver.out.Close()
		}

		a.onlyRequest = &request
		sandbox, err := a.openSandbox(ctx, config)
		if err != nil {
			return err
		}
		defer sandbox.Close()
		return runAndShow(ctx, sandbox, request, saver, flags.json)
	})
	return command
}

func runAndShow(ctx context.Context, sandbox *mayfly.Sandbox, request mayfly.Request, saver saver, asJSON bool) error {
	screen := newDisplay()
	if !asJSON {
		request.Stream = screen.show
	}
	result, err := sandbox.Run(ctx, request)
	screen.goLive()
	if err != nil {
		return err
	}

	var printErr error
	if asJSON {
		printErr = printJSON(result)
	} else {
		printErr = screen.finish(result)
	}
	saveErr := saver.save(outdir.Files(result))
	return cmp.Or(saveErr, printErr, exitForStatus(result.Status))
}

// A saver keeps the files that a run made, or says how to.
type saver struct {
	out    *outdir.Dir // nil without --out
	spared []string    // the paths that no file may replace
	quiet  bool
}

func (s saver) save(files []mayfly.ResultFile) error {
	if len(files) == 0 {
		return nil
	}
	if s.out == nil {
		made := oneLine(files[0].Name)
		if len(files) > 1 {
			made += fmt.Sprintf(" and %d more", len(files)-1)
		}
		s.say("the code made %s: use --out DIR to keep what it makes", made)
		return nil
	}

	saved, err := s.out.Save(files, s.spared)
	for _, path := range saved {
		s.say("wrote %s", oneLine(path))
	}
	return err
}

func (s saver) say(format string, args ...any) {
	if !s.quiet {
		say(format, args...)
	}
}
