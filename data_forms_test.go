//go:build data

package mayfly_test

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

const formImports = "import matplotlib.pyplot as plt, numpy as np, pandas as pd\n"

func TestDataForms(t *testing.T) {
	sandbox := startForCharts(t, testenv.NoDocker)
	cases.Run(t, os.DirFS("testdata/forms"), "*.py", []string{"chart", "table"}, func(t *testing.T, c cases.Case) {
		t.Parallel()
		checkForms(t, sandbox, mayfly.EngineWasm, c)
	})
}

// A container differs only in that it imports matplotlib after the runner has started to watch for box plots.
func TestDataFormsInAContainer(t *testing.T) {
	sandbox := startForCharts(t, testenv.Docker(t))
	all := cases.Read(t, os.DirFS("testdata/forms"), "*.py", []string{"chart", "table"})
	boxes := slices.IndexFunc(all, func(c cases.Case) bool { return c.Name == "forms/boxes" })
	checkForms(t, sandbox, mayfly.EngineGVisor, all[boxes])
}

func TestDataFormsComeOnlyWhenAskedFor(t *testing.T) {
	const code = formImports + "import sys; plt.plot([1]); plt.show(); print('mayfly._chart_data' in sys.modules)"
	result := run(t, shared, mayfly.Request{Code: code, Bundles: true}, mayfly.StatusSuccess)
	if form := result.Displays[0].Bundle.Data[mayfly.ChartForm]; form != nil || result.Stdout != "False\n" {
		t.Errorf("the form is %s, and the code printed %q", form, result.Stdout)
	}
}

func checkForms(t *testing.T, sandbox *mayfly.Sandbox, engine string, c cases.Case) {
	request := mayfly.Request{Code: formImports + c.Code, Engine: engine, Bundles: true, DataForms: true}
	result := run(t, sandbox, request, mayfly.StatusSuccess)
	if result.Stderr != "" {
		t.Errorf("it wrote to standard error: %s", result.Stderr)
	}
	if want, ok := c.Get("table"); ok {
		expectJSON(t, result.Value.Bundle.Data[mayfly.TableForm], want)
		return
	}
	forms := result.Displays[0].Bundle.Data
	if forms["image/png"] == nil {
		t.Error("there is no picture")
	}
	want, _ := c.Get("chart")
	expectJSON(t, forms[mayfly.ChartForm], want)
}

// expectJSON takes a form that is not there for null.
func expectJSON(t *testing.T, form json.RawMessage, wantText string) {
	t.Helper()
	var got, want any
	if err := json.Unmarshal([]byte(wantText), &want); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(form, &got); err != nil && form != nil {
		t.Fatal(err)
	}
	if !hasFields(got, want) {
		t.Errorf("got %.2000s\nwant %s", form, wantText)
	}
}

// hasFields is equality, except that an object may have more fields than are wanted.
func hasFields(got, want any) bool {
	switch want := want.(type) {
	case []any:
		list, isList := got.([]any)
		return isList && slices.EqualFunc(list, want, hasFields)
	case map[string]any:
		object, _ := got.(map[string]any)
		for name, value := range want {
			if field, has := object[name]; !has || !hasFields(field, value) {
				return false
			}
		}
		return true
	}
	return got == want
}
