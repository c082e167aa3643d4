package mayfly_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// It is not parallel, since it changes the default logger.
func TestRunsAreLoggedOnlyToALoggerThatWasGiven(t *testing.T) {
	var byDefault, given testenv.Log
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&byDefault, nil)))
	logger := slog.New(slog.NewTextHandler(&given, nil))

	config := mayfly.DefaultConfig()
	config.Runtime.Dir = testenv.Runtime()
	config.GVisor.Host = testenv.NoDocker
	for _, options := range []mayfly.Options{{}, {Logger: logger}} {
		sandbox, err := mayfly.NewWithOptions(t.Context(), config, options)
		if err != nil {
			t.Fatal(err)
		}
		defer sandbox.Close()
		if _, err := sandbox.Run(t.Context(), mayfly.Request{Code: "6 * 7"}); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(byDefault.String(), "msg=run") || strings.Count(given.String(), "msg=run") != 1 {
		t.Errorf("the default logger has %q, and the one that was given %q", byDefault.String(), given.String())
	}
}
