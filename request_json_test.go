package mayfly_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func TestARequestSurvivesJSON(t *testing.T) {
	want := mayfly.Request{
		Code: "1", Stdin: "in", Engine: "wasm", Timeout: 1500 * time.Millisecond, Memory: 1 << 30, User: "u",
		Files: []mayfly.File{{Name: "a", Data: []byte{0xff}}, {Name: "empty", Data: []byte{}}},
	}
	text, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	var got mayfly.Request
	if err := json.Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s became %+v, %v", text, got, err)
	}
}

func TestBadJSONRequests(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                                     `"code" is missing`,
		`[]`:                                     "must be a JSON object",
		`{"code": 1}`:                            `"code" must be a string, not number`,
		`{"code": "", "timeout": 1}`:             `unknown field "timeout"`,
		`{"code": ""} 1`:                         "more after",
		`{"code": "`:                             "cut short",
		"{\"code\": \"\xff\"}":                   "not UTF-8",
		`print(1)`:                               "not JSON",
		`{"code": "", "files": [{"name": "a"}]}`: "exactly one of",
		`{"code": "", "files": [{"name": "a", "text": "", "base64": ""}]}`: "exactly one of",
		`{"code": "", "files": [{"name": "a", "base64": "!"}]}`:            "illegal base64",
		`{"code": "", "files": [{"name": "a", "path": "/etc/hostname"}]}`:  `"path", which is not taken`,
	} {
		err := new(mayfly.Request).UnmarshalJSON([]byte(text))
		if !errors.Is(err, mayfly.ErrInvalidRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", text, want, err)
		}
	}
}

// Zero means that the request has no limit of its own, and a negative one is refused.
func TestATinyTimeoutDoesNotBecomeZero(t *testing.T) {
	for milliseconds, want := range map[string]time.Duration{"1e-252": 1, "-1e-252": -1, "0": 0, "-0.0": 0} {
		var request mayfly.Request
		err := json.Unmarshal([]byte(`{"code": "", "timeout_ms": `+milliseconds+`}`), &request)
		if err != nil || request.Timeout != want {
			t.Errorf("%s ms became %v, want %v: %v", milliseconds, request.Timeout, want, err)
		}
	}
}
