package mayfly

import (
	"fmt"
	"log/slog"
	"slices"
)

// LogConfig is for the log. Level and Format are the command's: a program sets those on the logger that it supplies.
type LogConfig struct {
	Level  string `toml:"level"`  // "debug", "info", "warn" or "error"; empty is "info"
	Format string `toml:"format"` // "text" or "json"; empty is "text"
	Runs   string `toml:"runs"`   // "auto", "always" or "never"; empty is "auto"
}

func (c LogConfig) validate() error {
	switch {
	case !slices.Contains([]string{"", "debug", "info", "warn", "error"}, c.Level):
		return fmt.Errorf(`log.level: %q is not "debug", "info", "warn" or "error"`, c.Level)
	case !slices.Contains([]string{"", "text", "json"}, c.Format):
		return fmt.Errorf(`log.format: %q is not "text" or "json"`, c.Format)
	case !slices.Contains([]string{"", "auto", "always", "never"}, c.Runs):
		return fmt.Errorf(`log.runs: %q is not "auto", "always" or "never"`, c.Runs)
	}
	return nil
}

// runLogger never falls back on the default logger, which a program that has not asked for these lines shares.
func (c LogConfig) runLogger(given *slog.Logger) *slog.Logger {
	if given == nil || c.Runs == "never" {
		return slog.New(slog.DiscardHandler)
	}
	return given
}
