package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/outdir"
)

func (a *app) run() *cobra.Command {
	var flags requestFlags
	var outPath string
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
		RunE: func(command *cobra.Command, args []string) error {
			config, err := flags.load(a, command, args)
			if err != nil {
				return err
			}
			request := flags.request
			var out *outdir.Dir
			if outPath != "" {
				if out, err = outdir.Open(outPath); err != nil {
					return usagef("--out: %w", err)
				}
				defer out.Close()
			}
			sandbox, err := a.open(command.Context(), config)
			if err != nil {
				return err
			}
			defer sandbox.Close()

			var screen display
			if request.StdinReader = os.Stdin; !flags.json {
				request.Stream = screen.show
			}
			result, err := sandbox.Run(command.Context(), request)
			if screen.goLive(); err != nil {
				return err
			}
			if flags.json {
				screen.err = printJSON(os.Stdout, result)
			} else {
				screen.finish(result)
			}
			return cmp.Or(keep(result, out, append(args, a.configPath), request.Files, flags.json), screen.err, exitFor(result.Status))
		},
	}
	flags.addTo(command)
	command.Flags().StringVarP(&outPath, "out", "o", "", "keep the files and figures that the code makes in this `DIR`")
	_ = command.MarkFlagDirname("out")
	return command
}

// keep saves what the run made, or says how to.
func keep(result *mayfly.Result, out *outdir.Dir, spared []string, inputs []mayfly.File, quiet bool) error {
	files := outdir.Files(result)
	if out == nil {
		if len(files) > 0 && !quiet {
			others := ""
			if len(files) > 1 {
				others = fmt.Sprintf(" and %d more", len(files)-1)
			}
			say("the code made %s%s: use --out DIR to keep what it makes", oneLine(files[0].Name), others)
		}
		return nil
	}
	for _, input := range inputs {
		spared = append(spared, input.Path)
	}
	saved, err := out.Save(files, spared)
	for _, path := range saved {
		if !quiet {
			say("wrote %s", oneLine(path))
		}
	}
	return err
}
