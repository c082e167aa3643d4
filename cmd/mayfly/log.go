package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cmd/mayfly/internal/logging"
)

// servesOthers reports whether a command logs its runs unasked. The rest give their results to whoever started them,
// and so does a private server.
func servesOthers(command *cobra.Command) bool {
	return command.Name() == "mcp" || command.Name() == "serve" && !command.Flags().Changed("private")
}

// startLog makes the logger that the settings describe, and returns them as the sandbox is to have them.
func (a *app) startLog(config mayfly.LogConfig) mayfly.LogConfig {
	a.logsJSON = config.Format == "json"
	a.logger = logging.New(config, os.Stderr)
	if a.serves {
		// Otherwise Go ends the process at the first line after the log's reader has gone.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		a.logger, a.flushLog = logging.NewInBackground(config, os.Stderr)
	}
	slog.SetDefault(a.logger)

	if !a.serves && config.Runs != "always" {
		config.Runs = "never"
	}
	return config
}

// announce is [say] for a server. In a log of JSON it is a line like the others, whatever log.level is.
func (a *app) announce(format string, args ...any) {
	if !a.logsJSON {
		say(format, args...)
		return
	}
	record := slog.NewRecord(time.Now(), slog.LevelInfo, fmt.Sprintf(format, args...), 0)
	_ = a.logger.Handler().Handle(context.Background(), record) // there is nowhere else to tell of a failure
}

// progressLogger is for the library to tell of a long wait. It announces each line.
func (a *app) progressLogger() *log.Logger { return log.New(announcer{a}, "", 0) }

type announcer struct{ app *app }

func (w announcer) Write(line []byte) (int, error) {
	w.app.announce("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}
