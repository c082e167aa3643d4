package pipeline_test

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
)

func TestAnErrorThatLeadsToPipSaysWhatWorks(t *testing.T) {
	const xlrd = "Missing optional dependency 'xlrd'. Install xlrd >= 2.0.1 for xls Excel support " +
		"Use pip or conda to install xlrd."
	for _, c := range []struct {
		exception engines.Exception
		want      string
	}{
		{
			exception: engines.Exception{Type: "ImportError", Message: xlrd, Traceback: "ImportError: " + xlrd},
			want:      "Without xlrd, ask for the file as .xlsx or CSV. Nothing can be installed.",
		},
		{
			exception: engines.Exception{Type: "ImportError", Message: "No 'odd'.  Use pip or conda to install odd."},
			want:      "No 'odd'. Nothing can be installed.",
		},
		{
			exception: engines.Exception{Type: "SyntaxError", Message: "invalid syntax", Traceback: "  !pip install x"},
			want:      "invalid syntax. Nothing can be installed.",
		},
	} {
		f := newFixture(t)
		f.base.Script = ending(engines.Outcome{Status: engines.Failed, ExitCode: 1, Exception: &c.exception})
		got := f.run(pipeline.Request{}, engines.Failed).Error
		if !strings.Contains(got.Message, c.want) || strings.Contains(got.Message+got.Traceback, "Use pip") {
			t.Errorf("the error is %+v, want %q in it", got, c.want)
		}
	}
}

func TestAnErrorThatOnlyMentionsPipIsLeftAlone(t *testing.T) {
	const message = "not a command: pip install x"
	f := newFixture(t)
	f.base.Script = ending(failure("ValueError", message))
	if got := f.run(pipeline.Request{}, engines.Failed).Error.Message; got != message {
		t.Errorf("the message is %q", got)
	}
}
