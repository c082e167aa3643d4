package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/outdir"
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
			sandbox, err := open(command.Context(), config)
			if err != nil {
				return err
			}
			defer sandbox.Close()

			var screen display
			if request.StdinReader = os.Stdin; !flags.json {
				request.Stream = screen.show
			}
			result, err := sandbox.Run(command.Context(), request)
			if err != nil {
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

// A display shows a run to a person.
type display struct {
	midLine map[*os.File]bool
	err     error
}

func (d *display) show(event mayfly.Event) {
	switch event.Kind {
	case mayfly.EventStdout:
		d.write(os.Stdout, event.Text)
	case mayfly.EventStderr:
		d.write(os.Stderr, event.Text)
	}
}

func (d *display) write(to *os.File, text string) {
	if d.midLine == nil {
		d.midLine = map[*os.File]bool{}
	}
	d.midLine[to] = !strings.HasSuffix(text, "\n")
	if _, err := to.WriteString(harmless(text)); d.err == nil {
		d.err = err
	}
}

// line writes text on lines of its own.
func (d *display) line(to *os.File, text string) {
	if d.midLine[to] {
		text = "\n" + text
	}
	d.write(to, strings.TrimSuffix(text, "\n")+"\n")
}

func (d *display) finish(result *mayfly.Result) {
	for _, shown := range result.Displays {
		if shown.MIME == "text/plain" {
			d.line(os.Stdout, string(shown.Data))
		}
	}
	if result.Value != nil {
		d.line(os.Stdout, result.Value.Text)
	}
	if e := result.Error; e != nil {
		if e.Traceback != "" {
			d.line(os.Stderr, e.Traceback)
		}
		if result.Status != mayfly.StatusFailed || e.Traceback == "" {
			d.line(os.Stderr, fmt.Sprintf("mayfly: %s: %s", result.Status, e.Message))
		}
	}
	if len(result.Truncated) > 0 {
		d.line(os.Stderr, "mayfly: cut at its limit: "+strings.Join(result.Truncated, ", "))
	}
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
