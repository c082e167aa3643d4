package main

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/batch"
)

const (
	maxBatchWorkers  = 1024
	progressInterval = 2 * time.Second
)

func (a *app) batchCommand() *cobra.Command {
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
	}
	workers := command.Flags().IntP("workers", "w", runtime.GOMAXPROCS(0), "run `N` requests at a time")
	var paths []string
	addFileFlag(command, &paths)

	command.RunE = a.withConfig(func(ctx context.Context, config mayfly.Config, args []string) error {
		if *workers < 1 || *workers > maxBatchWorkers {
			return usagef("--workers must be from 1 to %d", maxBatchWorkers)
		}
		files, err := filesAt(paths, config.Limits.InputFiles)
		if err != nil {
			return err
		}
		source := "-"
		if len(args) == 1 {
			source = args[0]
		}
		requests, err := openInput(source)
		if err != nil {
			return usagef("reading the requests: %w", err)
		}
		defer requests.Close()

		sandbox, err := a.openSandbox(ctx, config)
		if err != nil {
			return err
		}
		defer sandbox.Close()
		end := collectLessOften()
		defer end()

		b := batch.Batch{Sandbox: sandbox, Limits: config.Limits, Workers: *workers, Files: files, Encode: jsonLine}
		if isTerminal(os.Stderr) && !isTerminal(os.Stdout) {
			b.Progress = newProgressReport()
		}
		return b.Run(ctx, withoutBOM(requests), os.Stdout)
	})
	return command
}

// newProgressReport returns a function that says, every so often, how many lines have been answered.
func newProgressReport() func(answered int) {
	began := time.Now()
	lastReport := began
	return func(answered int) {
		if time.Since(lastReport) > progressInterval {
			lastReport = time.Now()
			say("%d answered, %.0f a second", answered, float64(answered)/time.Since(began).Seconds())
		}
	}
}
