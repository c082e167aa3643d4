//go:build data

package mayfly_test

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func TestDataBundlesAFrameAndAFigure(t *testing.T) {
	const code = `%matplotlib inline
import IPython, matplotlib.pyplot as plt, pandas as pd
plt.ion()
plt.plot([1, 2]); plt.show()
pd.DataFrame([range(30)])`
	result, got := bundled(t, code)
	if len(got) != 2 || result.Displays[0].MIME != "image/png" {
		t.Fatalf("the bundles are %.200q", got)
	}
	contains(t, got[0], `"image/png":"iVBOR`, `"text/plain":"<Figure size 640x480 with 1 Axes>"`)
	contains(t, got[1], `"text/html":"<div>`, "<th>9</th>", "<th>...</th>", "[1 rows x 30 columns]")

	// A kernel wraps what the result's own text has on one line.
	result, got = bundled(t, "import pandas as pd\npd.DataFrame({c * 30: [1] for c in 'abc'})")
	if strings.Contains(result.Value.Text, `\`) || !strings.Contains(got[0], `  \\\n`) {
		t.Errorf("the text is %q, and the bundle %s", result.Value.Text, got[0])
	}

	// The figure is still open at the end, and is not shown a second time.
	_, got = bundled(t, "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.gcf()")
	if len(got) != 1 {
		t.Fatalf("the bundles are %.200q", got)
	}
	contains(t, got[0], `"image/png":"iVBOR`)
}

func TestDataFiguresInCells(t *testing.T) {
	const plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"
	for code, want := range map[string]int{plot: 1, "%%capture\n" + plot: 0} {
		result := run(t, shared, mayfly.Request{Code: code}, mayfly.StatusSuccess)
		if len(result.Displays) != want || result.Value != nil {
			t.Errorf("%q gave %d displays and the value %+v", code, len(result.Displays), result.Value)
		}
	}
}

func TestDataPlotlyInACell(t *testing.T) {
	const code = `import plotly.graph_objects as go
from plotly.offline import init_notebook_mode, iplot
init_notebook_mode()
figure = go.Figure(go.Bar(y=[2, 1]))
iplot(figure)
figure`
	_, got := bundled(t, code)
	if len(got) != 3 || got[2] != `{"data":{},"metadata":{}}` {
		t.Fatalf("the bundles are %.200q", got)
	}
	for _, bundle := range got[:2] {
		contains(t, bundle, `"application/vnd.plotly.v1+json":{"data":[{"y":[2,1],"type":"bar"}]`, `"text/html"`)
	}
}
