package main

import (
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mayfly-sandbox/mayfly/internal/front/batch"
)

func (a *app) batch() *cobra.Command {
	var paths []string
	var workers int
	command := &cobra.Command{
		Use:   "batch [REQUESTS]",
		Short: "Run many requests: JSON Lines in, JSON Lines out, in order",
		Long: `Reads a request from each line of standard input, or of the file named, and prints
each result on a line, in the same order. Every request gets a sandbox of its own.
The steps of a notebook run in the order of their lines.

A request is {"code": "..."}, with any of "stdin", "engine", "timeout_ms",
"memory_bytes", "user", "notebook" and "files". A file is {"name": "..."} with one of "text",
"base64" and "path". A bad line's answer is {"status": "invalid", "error": ...}, and
the batch goes on. Blank lines are skipped. It exits 0 once every line has its answer.`,
		Example: `  echo '{"code": "6 * 7"}' | mayfly batch
  mayfly batch --file sales.csv --workers 4 < questions.jsonl > answers.jsonl`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := a.config()
			if err != nil {
				return err
			} else if workers < 1 || workers > 1024 {
				return usagef("--workers must be from 1 to 1024")
			}
			b := batch.Batch{Workers: workers, Limits: config.Limits, Encode: jsonLine}
			if b.Files, err = filesAt(paths, config.Limits.InputFiles); err != nil {
				return err
			}
			requests := os.Stdin
			if len(args) == 1 && args[0] != "-" {
				if requests, err = os.Open(args[0]); err != nil {
					return usagef("reading the requests: %w", err)
				}
				defer requests.Close()
			}
			if b.Sandbox, err = a.open(command.Context(), config); err != nil {
				return err
			}
			defer b.Sandbox.Close()
			if term.IsTerminal(int(os.Stderr.Fd())) && !term.IsTerminal(int(os.Stdout.Fd())) {
				b.Progress = countAloud()
			}
			return b.Run(command.Context(), withoutBOM(requests), os.Stdout)
		},
	}
	command.Flags().IntVarP(&workers, "workers", "w", runtime.GOMAXPROCS(0), "run `N` requests at a time")
	addFileFlag(command, &paths)
	return command
}

func countAloud() func(answered int) {
	began := time.Now()
	last := began
	return func(answered int) {
		if time.Since(last) > 2*time.Second {
			last = time.Now()
			say("%d answered, %.0f a second", answered, float64(answered)/time.Since(began).Seconds())
		}
	}
}
