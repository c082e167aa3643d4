package dropin

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func TestAResultAsAProcessWouldHaveIt(t *testing.T) {
	cases := map[string]struct {
		result   mayfly.Result
		exitCode int
		stderr   string
	}{
		"success": {
			result: mayfly.Result{Status: mayfly.StatusSuccess, Stderr: "careful"},
			stderr: "careful",
		},
		"exit": {
			result:   mayfly.Result{Status: mayfly.StatusFailed, ExitCode: 3, Error: &mayfly.Error{Type: "SystemExit"}},
			exitCode: 3,
		},
		"exception": {
			result: mayfly.Result{
				Status:   mayfly.StatusFailed,
				ExitCode: 1,
				Stderr:   "half a line",
				Error:    &mayfly.Error{Type: "KeyError", Message: "1", Traceback: "Traceback\nKeyError: 1\n"},
			},
			exitCode: 1,
			stderr:   "half a line\nTraceback\nKeyError: 1\n",
		},
		"never started": {
			result:   mayfly.Result{Status: mayfly.StatusDenied, Error: &mayfly.Error{Type: "Denied", Message: "no"}},
			exitCode: 1,
			stderr:   "Denied: no\n",
		},
	}
	for name, c := range cases {
		if exitCode, stderr := ExitCode(&c.result), Stderr(&c.result); exitCode != c.exitCode || stderr != c.stderr {
			t.Errorf("%s: exit %d, with %q", name, exitCode, stderr)
		}
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for body, want := range map[string]string{
		`{"code": 1}`: `"code" cannot be a JSON number`,
		`[]`:          `"the request" cannot be a JSON array`,
		`{"code`:      "not JSON",
	} {
		var request struct {
			Code string `json:"code"`
		}
		if err := Decode([]byte(body), &request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", body, err)
		}
	}
}
