package mayfly_test

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestCellsWithoutDocker(t *testing.T) { routeCases(t, "cells_alone.py", testenv.NoDocker) }
func TestCellsWithDocker(t *testing.T)    { routeCases(t, "cells_docker.py", testenv.Docker(t)) }

func TestCellsInNotebooks(t *testing.T) {
	runNotebookCases(t, "cells.py", mayfly.EngineWasm, testenv.NoDocker)
}

func TestValidPythonPassesThroughUnchanged(t *testing.T) {
	code, err := os.ReadFile("testdata/cells/unchanged.py")
	if err != nil {
		t.Fatal(err)
	}
	sandbox := start(t, func(c *mayfly.Config) { c.Limits.Timeout = 10 * time.Minute })
	request := mayfly.Request{Code: string(code), Stdin: cmp.Or(os.Getenv("EVERY_NTH_FILE"), "30")}
	checked, err := strconv.Atoi(run(t, sandbox, request, mayfly.StatusSuccess).Value.Text)
	if err != nil || checked < 10 {
		t.Errorf("it checked %d files: %v", checked, err)
	}
}

func TestInstallingKnowsAWheelByItsDistribution(t *testing.T) {
	folder := wheelFolder(t, fstest.MapFS{"inhouse/__init__.py": {}, "acme_tools-1.dist-info/METADATA": {}})
	sandbox := start(t, func(c *mayfly.Config) { c.Runtime.Wheels = []string{folder} })
	request := mayfly.Request{Code: "%pip install Acme.Tools inhouse"}
	run(t, sandbox, request, mayfly.StatusSuccess)
	contains(t, run(t, shared, request, mayfly.StatusFailed).Error.Message, "lacks Acme.Tools, inhouse")
}

func TestAnOperatorsIPythonIsImportedInPlaceOfOurs(t *testing.T) {
	folder := wheelFolder(t, fstest.MapFS{"IPython/__init__.py": {Data: []byte("__version__ = 'real'")}})
	sandbox := start(t, func(c *mayfly.Config) { c.Runtime.Wheels = []string{folder} })
	request := mayfly.Request{Code: "%pwd\nimport IPython\nIPython.__version__"}
	contains(t, run(t, sandbox, request, mayfly.StatusSuccess).Value.Text, "real")

	// An input is not the operator's.
	request.Files = []mayfly.File{{Name: "IPython.py", Data: []byte("__version__ = 'input'")}}
	contains(t, run(t, shared, request, mayfly.StatusSuccess).Value.Text, "9.0.0")
}

func TestAScriptIsOnlyPython(t *testing.T) {
	for code, want := range map[string]string{
		"%matplotlib inline": "SyntaxError",
		"```python\n1\n```":  "SyntaxError",
		"  1":                "IndentationError",
		"get_ipython()":      "NameError",
	} {
		run(t, shared, mayfly.Request{Code: code}, mayfly.StatusSuccess)
		result := run(t, shared, mayfly.Request{Code: code, Script: true}, mayfly.StatusFailed)
		if result.Error.Type != want {
			t.Errorf("%q gave %+v", code, result.Error)
		}
	}
	result := run(t, shared, mayfly.Request{Code: "1;", Script: true}, mayfly.StatusSuccess)
	if result.Value == nil {
		t.Error("a semicolon hid a script's value")
	}
}

// bundled runs code that must succeed, and returns each display's bundle and then the value's, as JSON.
func bundled(t *testing.T, code string) (*mayfly.Result, []string) {
	t.Helper()
	result := run(t, shared, mayfly.Request{Code: code, Bundles: true}, mayfly.StatusSuccess)
	var bundles []*mayfly.Bundle
	for _, display := range result.Displays {
		bundles = append(bundles, display.Bundle)
	}
	if result.Value != nil {
		bundles = append(bundles, result.Value.Bundle)
	}

	var texts []string
	for _, bundle := range bundles {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(bundle); err != nil {
			t.Fatal(err)
		}
		texts = append(texts, strings.TrimSpace(text.String()))
	}
	return result, texts
}

func TestBundles(t *testing.T) {
	const code = `from IPython.display import *
class Rich:
    def __repr__(self): return "rich"
    def _repr_html_(self): return "<b>é</b>"
    def _repr_png_(self): return b"\x89PNG", {"width": 3}
    def _repr_json_(self): return {"a": 1}
    def _repr_latex_(self): return None
    def _repr_svg_(self): raise ValueError("no picture")
display("text", display_id="progress").update(Markdown("*done*"))
clear_output(wait=True)
display({"text/csv": "a,b"}, raw=True)
display(Rich)
Rich()`
	result, got := bundled(t, code)
	want := []string{
		`{"data":{"text/plain":"'text'"},"metadata":{},"display_id":"progress"}`,
		`{"data":{"text/markdown":"*done*","text/plain":"<IPython.core.display.Markdown object>"},` +
			`"metadata":{},"display_id":"progress","action":"update"}`,
		`{"data":{},"metadata":{},"action":"clear_later"}`,
		`{"data":{"text/csv":"a,b"},"metadata":{}}`,
		`{"data":{"text/plain":"__main__.Rich"},"metadata":{}}`,
		`{"data":{"application/json":{"a":1},"image/png":"iVBORw==","text/html":"<b>é</b>","text/plain":"rich"},` +
			`"metadata":{"image/png":{"width":3}}}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("the bundles are\n%s", strings.Join(got, "\n"))
	}
	if richest := result.Displays[1]; richest.MIME != "text/markdown" || string(richest.Data) != "*done*" {
		t.Errorf("the richest form is %+v", richest)
	}
	contains(t, result.Stderr, "a Rich could not be displayed: ValueError: no picture")
}

func TestAValueThatShowsItselfHasAnEmptyBundle(t *testing.T) {
	_, got := bundled(t, "class A:\n  def _ipython_display_(self): display(1)\nA()")
	want := []string{`{"data":{"text/plain":"1"},"metadata":{}}`, `{"data":{},"metadata":{}}`}
	if !slices.Equal(got, want) {
		t.Errorf("the bundles are %q", got)
	}
}

// The texts are those of IPython 9, up to the last two.
func TestABundleHasAKernelsText(t *testing.T) {
	for code, want := range map[string]string{
		"{'b': {3, 1}, 'a': (int, len)}":          "{'b': {1, 3}, 'a': (int, <function len(obj, /)>)}",
		"{'a': ['x' * 40] * 2, 'b': [1]}":         "{'a': ['" + strings.Repeat("x", 40) + "',\n  'xx",
		"list(range(2000))":                       " 999,\n ...]",
		"a = [1]; a.append(a); a":                 "[1, [...]]",
		"a = []\nfor _ in range(900): a = [a]\na": "[[[]]]",
		"[['x' * 10_000] * 200] * 2":              "',\n  ...],\n ...]",
	} {
		result, _ := bundled(t, code)
		var got string
		if err := json.Unmarshal(result.Value.Bundle.Data["text/plain"], &got); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %.300q", code, got)
		}
	}
}

func TestClearsDoNotUseUpTheDisplays(t *testing.T) {
	result, _ := bundled(t, "from IPython.display import *\nfor _ in range(10_001): clear_output()\ndisplay(1)")
	last := result.Displays[len(result.Displays)-1]
	if len(result.Displays) != 10_001 || string(last.Data) != "1" || !slices.Contains(result.Truncated, "displays") {
		t.Errorf("there are %d displays, the last is %+v, and %q is cut", len(result.Displays), last, result.Truncated)
	}
}

func TestBundlesAreSanitized(t *testing.T) {
	code := "from IPython.display import *\nsecret = '" + secret + `'
display(HTML(secret), JSON({secret: [secret]}), metadata={"note": secret}, display_id=secret)
display({"text/31415926": "a"}, raw=True)
display(JSON([31415926]))
Markdown(secret)`
	for _, withBundles := range []bool{false, true} {
		result := run(t, shared, mayfly.Request{Code: code, Bundles: withBundles}, mayfly.StatusSuccess)
		text, err := json.Marshal(result)
		if err != nil {
			t.Fatal(err)
		}
		for _, display := range result.Displays {
			text = append(text, display.Data...)
		}
		leaked := strings.Contains(string(text), "hunter2") || strings.Contains(string(text), "31415926")
		if leaked || len(result.Displays) < 2 {
			t.Errorf("the result is %s", text)
		}
	}
}

func TestAForgedBundleIsDropped(t *testing.T) {
	for _, forged := range []string{
		`"not JSON"`,
		`'{"metadata": {}}'`,
		`'{"data": {}, "metadata": []}'`,
		`'{"data": {}, "metadata": {}, "action": "other"}'`,
		`'{"data": {"text/plain": null}, "metadata": {}}'`,
		`'{"data": {"image/png": "<script>"}, "metadata": {}}'`,
		`'{"data": {"../../x": "a"}, "metadata": {}}'`,
		`b'{"data": {"text/plain": "\xff"}, "metadata": {}}'`,
		`'{"data": {}, "metadata": {}, "id": "%s"}' % ("a" * 300)`,
		`json.dumps({"data": {f"text/{i}": "" for i in range(33)}, "metadata": {}})`,
		`'{"data": {"application/json": %s}, "metadata": {}}' % ("[" * 300 + "]" * 300)`,
	} {
		const imports = "import json\nfrom mayfly._display import bundles, outlet\n"
		code := imports + "outlet.send(bundles.BUNDLE_TYPE, " + forged + ")"
		result, got := bundled(t, code)
		if len(got) > 0 || !slices.Equal(result.Truncated, []string{"displays"}) {
			t.Errorf("%s gave %q, and %q is cut", forged, got, result.Truncated)
		}
	}
}
