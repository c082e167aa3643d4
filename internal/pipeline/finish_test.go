package pipeline_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
)

func TestASecretLeavesByNoField(t *testing.T) {
	f := newFixture(t)
	f.args.Audit.Content = true
	f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
		g.Print(secret)
		_, _ = io.WriteString(g.Job.Stderr, secret)
		_, _ = g.Ask("network", secret)

		outcome := failure(secret, secret)
		outcome.Exception.Traceback = secret
		outcome.Value = &engines.Value{Text: secret, JSON: []byte(`"` + secret + `"`)}
		outcome.Displays = []engines.Display{{MIME: "text/html", Data: []byte(secret)}}
		outcome.Files = []engines.File{{Name: secret + ".csv"}}
		return outcome, nil
	}

	result := f.run(pipeline.Request{Code: "# " + secret}, engines.Failed)
	all := fmt.Sprintf("%+v %+v %+v", result, result.Error, f.onlyRecord())
	for _, display := range result.Displays {
		all += string(display.Data)
	}
	if result.Value != nil {
		all += result.Value.Text + string(result.Value.JSON)
	}
	if strings.Contains(all, secret) {
		t.Error(all)
	}
}

func TestFilesWhoseNamesLoseASecretStayApart(t *testing.T) {
	f := newFixture(t)
	outcome := success
	outcome.Files = []engines.File{
		{Name: "<redacted>.csv", Data: []byte("1")},
		{Name: secret + ".csv", Data: []byte("2")},
	}
	f.base.Script = ending(outcome)

	got := fmt.Sprintf("%s", f.run(pipeline.Request{}, engines.Success).Files)
	if want := "[{<redacted>-2.csv 2} {<redacted>.csv 1}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
