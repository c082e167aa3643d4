//go:build data

package mayfly_test

import (
	"os"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestDataArraysInWasm(t *testing.T) { runArrayCases(t, mayfly.EngineWasm, testenv.NoDocker) }

// This shows that the cases expect what native numpy does.
func TestDataArraysInAContainer(t *testing.T) {
	runArrayCases(t, mayfly.EngineGVisor, testenv.Docker(t))
}

func runArrayCases(t *testing.T, engine, dockerHost string) {
	sandbox := start(t, func(c *mayfly.Config) {
		c.GVisor.Host = dockerHost
		c.Limits.Timeout = 5 * time.Minute
	})
	cases.Run(t, os.DirFS("testdata/arrays"), "*.py", []string{"value"}, func(t *testing.T, c cases.Case) {
		result := run(t, sandbox, mayfly.Request{Code: c.Code, Engine: engine}, mayfly.StatusSuccess)
		if c.All("value") != nil {
			c.Equal(t, "value", result.Value.Text)
		}
	})
}
