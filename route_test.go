package mayfly_test

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// routeKeys are what a case in testdata/route can set or expect.
var routeKeys = strings.Fields(`
	ask user stdin status engine reason escalated line message traceback stdout stderr value json files displays`)

func routeCases(t *testing.T, file, host string) { routeCasesIn(t, runtimeDir, file, host) }

func routeCasesIn(t *testing.T, dir, file, host string) {
	sandbox := start(t, func(c *mayfly.Config) {
		c.Runtime.Dir = dir
		c.GVisor.Host = host
		c.Limits.Value = 1 << 20
		c.Limits.Timeout = 2 * time.Minute
		c.Router.WasmModules = []string{"zlib"}
		c.Router.GVisorUsers = []string{"heavy"}
	})
	cases.Run(t, os.DirFS("testdata/route"), file, routeKeys, func(t *testing.T, c cases.Case) {
		t.Parallel()
		var streamed string
		request := mayfly.Request{Code: c.Code, Stream: func(e mayfly.Event) {
			switch e.Kind {
			case mayfly.EventEscalated:
				streamed = ""
			case mayfly.EventStdout:
				streamed += e.Text
			}
		}}
		request.Engine, _ = c.Get("ask")
		request.User, _ = c.Get("user")
		stdin, _ := c.Get("stdin")
		request.StdinReader = strings.NewReader(stdin)
		status, _ := c.Get("status")

		result := run(t, sandbox, request, mayfly.Status(cmp.Or(status, "success")))
		c.Equal(t, "stdout", streamed)
		checkRouteResult(t, c, result)

		explained, err := sandbox.Explain(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if result.Status == mayfly.StatusSuccess && !result.Route.Escalated && explained.Route != result.Route {
			t.Errorf("it was explained as %+v, and ran as %+v", explained.Route, result.Route)
		}
	})
}

func checkRouteResult(t *testing.T, c cases.Case, result *mayfly.Result) {
	t.Helper()
	c.Equal(t, "engine", result.Engine)
	c.Equal(t, "escalated", strconv.FormatBool(result.Route.Escalated))
	c.Contains(t, "reason", result.Route.Reason)
	c.Equal(t, "stdout", result.Stdout)
	c.Equal(t, "stderr", result.Stderr)

	failure := cmp.Or(result.Error, &mayfly.Error{})
	c.Equal(t, "line", strconv.Itoa(failure.Line))
	c.Contains(t, "message", failure.Message)
	c.Contains(t, "traceback", failure.Traceback)

	value := cmp.Or(result.Value, &mayfly.Value{})
	c.Equal(t, "value", value.Text)
	c.Equal(t, "json", string(value.JSON))

	var files, displays []string
	for _, file := range result.Files {
		files = append(files, file.Name)
	}
	for _, display := range result.Displays {
		displays = append(displays, display.MIME)
	}
	c.Equal(t, "files", strings.Join(files, " "))
	c.Equal(t, "displays", strings.Join(displays, " "))
}

func TestRoutesWithoutDocker(t *testing.T) { routeCases(t, "without_docker.py", testenv.NoDocker) }
func TestRoutesWithDocker(t *testing.T)    { routeCases(t, "with_docker.py", testenv.Docker(t)) }

func TestEscalationKeepsTheDeadline(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.GVisor.Host = testenv.Docker(t) })
	sandbox.Engines(t.Context())
	// Each attempt alone would fit.
	code := "import time, threading; time.sleep(2.6); threading.Thread().start()"
	result := run(t, sandbox, mayfly.Request{Code: code, Timeout: 5 * time.Second}, mayfly.StatusTimeout)
	if !result.Route.Escalated {
		t.Errorf("%+v", result.Route)
	}
}

func TestAForbiddenEngine(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.Router.Forbid = mayfly.EngineGVisor })
	result := run(t, sandbox, mayfly.Request{Code: "import scipy"}, mayfly.StatusUnavailable)
	contains(t, result.Error.Message, "router.forbid")
	run(t, sandbox, mayfly.Request{Code: "1", Engine: mayfly.EngineGVisor}, mayfly.StatusDenied)

	sandbox = start(t, func(c *mayfly.Config) { c.Router.Forbid = mayfly.EngineWasm })
	run(t, sandbox, mayfly.Request{Code: "1"}, mayfly.StatusUnavailable)
}
