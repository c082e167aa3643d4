//go:build data

package mayfly_test

import (
	"cmp"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestDataFormatsWithoutDocker(t *testing.T) { routeCases(t, "formats_alone.py", testenv.NoDocker) }
func TestDataFormatsWithDocker(t *testing.T)    { routeCases(t, "formats_docker.py", testenv.Docker(t)) }

func TestDataFormatsThatOnlyAContainerHas(t *testing.T) {
	withDocker := start(t, func(c *mayfly.Config) { c.GVisor.Host = testenv.Docker(t) })
	cases.Run(t, os.DirFS("testdata/route"), "native_only.py", []string{"message"}, func(t *testing.T, c cases.Case) {
		t.Parallel()
		request := mayfly.Request{Code: c.Code}
		c.Contains(t, "message", run(t, shared, request, mayfly.StatusFailed).Error.Message)
		if result := run(t, withDocker, request, mayfly.StatusSuccess); !result.Route.Escalated {
			t.Errorf("%+v", result.Route)
		}
	})
}

func TestDataReportsHaveASnapshotOfTheirOwn(t *testing.T) {
	expectPreloaded(t, "pptx", map[string]string{
		"pd.Series([1]).to_csv()":                "False",
		"pd.Series([1]).to_excel('/tmp/a.xlsx')": "True",
		"pd.read_excel":                          "True",
		"import plotly.express":                  "True",
	})
}

// The conformance tests run these cases too, and look for each "content" in the files that they write.
func TestDataReportsAreTheSameOnBothEngines(t *testing.T) {
	sandbox := start(t, func(c *mayfly.Config) {
		c.GVisor.Host = testenv.Docker(t)
		c.Limits.Timeout = 2 * time.Minute
	})
	keys := append([]string{"content"}, routeKeys...)
	cases.Run(t, os.DirFS("testdata/reports"), "*.py", keys, func(t *testing.T, c cases.Case) {
		t.Parallel()
		status, _ := c.Get("status")
		want := mayfly.Status(cmp.Or(status, "success"))

		routed := run(t, sandbox, mayfly.Request{Code: c.Code}, want)
		if routed.Engine != mayfly.EngineWasm {
			t.Errorf("it ran on %s: %s", routed.Engine, routed.Route.Reason)
		}
		checkRouteResult(t, c, routed)

		native := run(t, sandbox, mayfly.Request{Code: c.Code, Engine: mayfly.EngineGVisor}, want)
		checkRouteResult(t, c, native)
		if texts(routed) != texts(native) {
			t.Errorf("wasm gives\n%.2000s\nand a container gives\n%.2000s", texts(routed), texts(native))
		}
	})
}

var uuidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// texts returns what a run printed, and its displays of HTML without their random IDs.
func texts(result *mayfly.Result) string {
	all := result.Stdout + result.Stderr
	for _, display := range result.Displays {
		if display.MIME == "text/html" {
			all += uuidPattern.ReplaceAllString(string(display.Data), "")
		}
	}
	return all
}
