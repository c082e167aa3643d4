//go:build data

package mayfly_test

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/png"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

var chartKeys = strings.Fields("input stdout stderr figures files")

func TestDataChartsNeedNoDocker(t *testing.T) {
	sandbox := startForCharts(t, testenv.NoDocker)
	cases.Run(t, os.DirFS("testdata/charts"), "*.py", chartKeys, func(t *testing.T, c cases.Case) {
		t.Parallel()
		result := runChartCase(t, sandbox, mayfly.EngineAuto, c)
		if result.Route.Escalated {
			t.Errorf("it ran twice: %s", result.Route.Reason)
		}
	})
}

func TestDataChartsAreThoseOfAContainer(t *testing.T) {
	sandbox := startForCharts(t, testenv.Docker(t))
	cases.Run(t, os.DirFS("testdata/charts"), "*.py", chartKeys, func(t *testing.T, c cases.Case) {
		t.Parallel()
		inWasm := runChartCase(t, sandbox, mayfly.EngineWasm, c)
		native := runChartCase(t, sandbox, mayfly.EngineGVisor, c)
		if inWasm.Stdout != native.Stdout {
			t.Errorf("wasm prints\n%s\nand a container prints\n%s", inWasm.Stdout, native.Stdout)
		}
		for i := range min(len(inWasm.Displays), len(native.Displays)) {
			comparePixels(t, decodePNG(t, inWasm.Displays[i].Data), decodePNG(t, native.Displays[i].Data))
		}
	})
}

func startForCharts(t *testing.T, dockerHost string) *mayfly.Sandbox {
	return start(t, func(c *mayfly.Config) {
		c.GVisor.Host = dockerHost
		c.Limits.Timeout = 5 * time.Minute
	})
}

// runChartCase expects no figure, no file and nothing on standard error, unless the case says otherwise.
func runChartCase(t *testing.T, sandbox *mayfly.Sandbox, engine string, c cases.Case) *mayfly.Result {
	t.Helper()
	request := mayfly.Request{Code: c.Code, Engine: engine}
	for name, content := range c.Files() {
		request.Files = append(request.Files, mayfly.File{Name: name, Data: []byte(content)})
	}
	result := run(t, sandbox, request, mayfly.StatusSuccess)

	c.Contains(t, "stdout", result.Stdout)
	c.Contains(t, "stderr", result.Stderr)
	if c.All("stderr") == nil && result.Stderr != "" {
		t.Errorf("%s wrote to standard error: %s", result.Engine, result.Stderr)
	}
	figures, _ := c.Get("figures")
	if strconv.Itoa(len(result.Displays)) != cmp.Or(figures, "0") {
		t.Errorf("%s shows %d figures", result.Engine, len(result.Displays))
	}
	var names []string
	for _, file := range result.Files {
		names = append(names, file.Name)
	}
	if want, _ := c.Get("files"); strings.Join(names, " ") != want {
		t.Errorf("%s wrote %q", result.Engine, names)
	}
	return result
}

func decodePNG(t *testing.T, data []byte) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// comparePixels allows for the last digits of floats, which may snap an edge to the next pixel.
func comparePixels(t *testing.T, got, want image.Image) {
	t.Helper()
	const mostDiffering = 1e-4 // of the pixels
	bounds := want.Bounds()
	if got.Bounds() != bounds {
		t.Errorf("the figure is %v in wasm, and %v in a container", got.Bounds(), bounds)
		return
	}
	differing := 0
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			if !isNear(got.At(x, y), want, x, y) {
				differing++
			}
		}
	}
	t.Logf("%d of %d pixels differ", differing, bounds.Dx()*bounds.Dy())
	if float64(differing) > mostDiffering*float64(bounds.Dx()*bounds.Dy()) {
		t.Fail()
	}
}

// isNear reports whether the picture has the colour at a pixel, or right beside it.
func isNear(colour color.Color, picture image.Image, x, y int) bool {
	for _, step := range []image.Point{{}, {X: -1}, {X: 1}, {Y: -1}, {Y: 1}} {
		if withinOneLevel(colour, picture.At(x+step.X, y+step.Y)) {
			return true
		}
	}
	return false
}

// withinOneLevel allows for the rounding of a smoothed edge.
func withinOneLevel(a, b color.Color) bool {
	const level = 0x101 // as RGBA scales it
	near := func(a, b uint32) bool { return max(a, b)-min(a, b) <= level }
	red, green, blue, alpha := a.RGBA()
	otherRed, otherGreen, otherBlue, otherAlpha := b.RGBA()
	return near(red, otherRed) && near(green, otherGreen) && near(blue, otherBlue) && near(alpha, otherAlpha)
}

// The snapshot that has matplotlib is bigger, so only code that looks like drawing may start from it.
func TestDataChartsHaveASnapshotOfTheirOwn(t *testing.T) {
	expectPreloaded(t, "matplotlib.pyplot", map[string]string{
		"pd.Series([1]).sum()":             "False",
		"import matplotlib":                "True",
		"from mpl_toolkits import mplot3d": "True",
		"import seaborn":                   "True",
		"pd.Series([1]).plot":              "True",
		"pd.Series([1]).hist":              "True",
	})
}

// expectPreloaded checks, for each piece of code, whether the module is imported already when it starts.
func expectPreloaded(t *testing.T, module string, wanted map[string]string) {
	t.Helper()
	ask := "import sys, pandas as pd\nready = '" + module + "' in sys.modules\n"
	for code, want := range wanted {
		result := run(t, shared, mayfly.Request{Code: ask + code + "\nready"}, mayfly.StatusSuccess)
		if result.Value.Text != want {
			t.Errorf("for %s, %s had been imported: %s", code, module, result.Value.Text)
		}
	}
}

func TestDataChartsShareNothing(t *testing.T) {
	const code = `import random, matplotlib.pyplot as plt, numpy as np
assert not plt.get_fignums() and plt.rcParams["font.size"] == 10
plt.figure()
plt.rcParams["font.size"] = 20
`
	for _, draw := range []string{"np.random.rand()", "random.random()"} {
		request := mayfly.Request{Code: code + draw}
		first := run(t, shared, request, mayfly.StatusSuccess)
		second := run(t, shared, request, mayfly.StatusSuccess)
		if first.Value.Text == second.Value.Text {
			t.Errorf("two runs of %s gave %s", draw, first.Value.Text)
		}
	}
}
