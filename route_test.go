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

func routeCases(t *testing.T, file, host string) {
	sandbox := start(t, func(c *mayfly.Config) {
		c.GVisor.Host, c.Limits.Value, c.Limits.Timeout = host, 1<<20, 2*time.Minute
		c.Router.WasmModules, c.Router.GVisorUsers = []string{"zlib"}, []string{"heavy"}
	})
	keys := strings.Fields("ask user stdin status engine reason escalated line message traceback stdout stderr value json files displays")
	cases.Run(t, os.DirFS("testdata/route"), file, keys, func(t *testing.T, c cases.Case) {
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
		e, v := cmp.Or(result.Error, &mayfly.Error{}), cmp.Or(result.Value, &mayfly.Value{})
		var files, displays []string
		for _, f := range result.Files {
			files = append(files, f.Name)
		}
		for _, d := range result.Displays {
			displays = append(displays, d.MIME)
		}
		for key, got := range map[string]string{
			"engine": result.Engine, "escalated": strconv.FormatBool(result.Route.Escalated), "line": strconv.Itoa(e.Line), "stdout": streamed,
			"stderr": result.Stderr, "value": v.Text, "json": string(v.JSON), "files": strings.Join(files, " "), "displays": strings.Join(displays, " "),
		} {
			c.Equal(t, key, got)
		}
		c.Equal(t, "stdout", result.Stdout)
		c.Contains(t, "reason", result.Route.Reason)
		c.Contains(t, "message", e.Message)
		c.Contains(t, "traceback", e.Traceback)

		if explained, err := sandbox.Explain(t.Context(), request); err != nil {
			t.Error(err)
		} else if result.Status == mayfly.StatusSuccess && !result.Route.Escalated && explained.Route != result.Route {
			t.Errorf("it was explained as %+v, and ran as %+v", explained.Route, result.Route)
		}
	})
}

func TestRoutesWithoutDocker(t *testing.T) { routeCases(t, "without_docker.py", testenv.NoDocker) }
func TestRoutesWithDocker(t *testing.T)    { routeCases(t, "with_docker.py", testenv.Docker(t)) }

func TestEscalationKeepsTheDeadline(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.GVisor.Host = testenv.Docker(t) })
	sandbox.Engines(t.Context())
	// Each attempt alone would fit.
	code := "import time, threading; time.sleep(2.6); threading.Thread().start()"
	if result := run(t, sandbox, mayfly.Request{Code: code, Timeout: 5 * time.Second}, mayfly.StatusTimeout); !result.Route.Escalated {
		t.Errorf("%+v", result.Route)
	}
}

func TestAForbiddenEngine(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) { c.Router.Forbid = mayfly.EngineGVisor })
	contains(t, run(t, sandbox, mayfly.Request{Code: "import scipy"}, mayfly.StatusUnavailable).Error.Message, "router.forbid")
	run(t, sandbox, mayfly.Request{Code: "1", Engine: mayfly.EngineGVisor}, mayfly.StatusDenied)
	sandbox = start(t, func(c *mayfly.Config) { c.Router.Forbid = mayfly.EngineWasm })
	run(t, sandbox, mayfly.Request{Code: "1"}, mayfly.StatusUnavailable)
}
