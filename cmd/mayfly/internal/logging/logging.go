// Package logging makes the command's logger from its settings.
package logging

import (
	"io"
	"log/slog"

	"github.com/mayfly-sandbox/mayfly"
)

// New returns a logger that writes each line as it comes. The settings have been checked.
func New(config mayfly.LogConfig, out io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(config.Level)) // no level at all leaves it at "info"
	options := &slog.HandlerOptions{Level: level}
	if config.Format == "json" {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}
