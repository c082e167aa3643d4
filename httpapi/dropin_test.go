package httpapi

import (
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func testSandboxFusion(_ *testing.T, s *server) {
	cases := []struct{ fields, want string }{
		{
			fields: `"code": "print(input()); 5", "stdin": "a"`,
			want:   `"return_code":0,"stdout":"a\n","stderr":""`,
		},
		{
			fields: `"code": "raise SystemExit(3)", "stdin": null`,
			want:   `"return_code":3,"stdout":"","stderr":""`,
		},
		{fields: `"code": "1/0"`, want: `ZeroDivisionError: division by zero\n"`},
		{fields: `"code": "%time print(1)"`, want: `SyntaxError: invalid syntax`},
		{fields: `"code": "  print(1)"`, want: `IndentationError: unexpected indent`},
		{fields: `"code": "import socket"`, want: `"stderr":"Denied: `},
		{fields: `"code": "while 1: 0", "run_timeout": 0.05`, want: `"status":"TimeLimitExceeded"`},
		{fields: `"code": "bytearray(200<<20)", "memory_limit_MB": 64`, want: `{"status":"Failed"`},
		{fields: `"code": "import grp", "memory_limit_MB": -1, "new": 1`, want: `{"status":"SandboxError"`},
		{
			fields: `"code": "open('e', 'w').close(); 1/0", "files": {"d/a": "YQ==", "n": null}, ` +
				`"fetch_files": ["e", "/mnt/data/d/a", "n", "../x"]`,
			want: `"files":{"/mnt/data/d/a":"YQ==","e":""}`,
		},
	}
	for _, c := range cases {
		s.expect(200, c.want, "POST /run_code", `{"language": "python", `+c.fields+`}`)
	}
	s.expect(400, "relative path", "POST /run_code", `{"language": "python", "code": "", "files": {"../a": ""}}`)
	s.expect(400, "not served", "POST /run_code", `{"language": "cpp", "code": ""}`)
	s.expect(200, `"pong"`, "GET /v1/ping", "")
}

const difyRun = "POST /v1/sandbox/run"

func difyBody(code string) string {
	return toJSON(map[string]any{"language": "python3", "code": code, "preload": "given = 7", "enable_network": true})
}

func testDify(_ *testing.T, s *server) {
	cases := []struct{ code, want string }{
		{
			code: "import sys; print(given); print('careful', file=sys.stderr)",
			want: `{"code":0,"message":"success",` +
				`"data":{"stdout":"7\n","stderr":"careful\n","error":"","exit_code":0}}`,
		},
		{code: "%time print(1)", want: "SyntaxError"},
		{code: "1/0", want: `"error":"process exited with code 1\nTraceback`},
		{code: "print('x' * 9999)", want: `"error":"process exited with code -1\nerror: the output is over`},
	}
	for _, c := range cases {
		s.expect(200, c.want, difyRun, difyBody(c.code), "X-Api-Key: ignored")
	}

	template := string(must(os.ReadFile("testdata/template_node.py")))
	s.expect(200, `"stdout":"<<RESULT>>1,2<<RESULT>>\n"`, difyRun, difyBody(template))
	form := url.Values{"language": {"python3"}, "code": {"print('a&b' + '=')"}}.Encode()
	s.expect(200, `"stdout":"a&b=\n"`, difyRun, form, "Content-Type: application/x-www-form-urlencoded")
	s.expect(400, `"code":-400`, difyRun, `{"language": "nodejs", "code": "1"}`)
	s.expect(200, `"name":"jinja2"`, "GET /v1/sandbox/dependencies?language=python3", "")
}

func testDifyImports(_ *testing.T, s *server) {
	const denied = "the network rule denies requests"
	cases := []struct{ code, want string }{
		{code: "import requests\nprint(1)", want: `"stdout":"1\n","stderr":"","error":""`},
		{code: "import json, httpx as h\nprint(json.dumps(2))", want: `"stdout":"2\n"`},
		{code: "def main():\n    import requests\n    1/0\nmain()", want: `line 4, in main`},
		{code: "import requests\nprint('''\nimport requests\n''')", want: `"stdout":"\nimport requests\n\n"`},
		{code: "import requests\ndef never():\n    requests.Session", want: denied},
		{code: "from requests import Session\nSession", want: denied},
		{code: "import requests\n1 +", want: "SyntaxError"},
	}
	for _, c := range cases {
		s.expect(200, c.want, difyRun, difyBody(c.code))
	}
}

// The queue would keep the request for an hour, which is far longer than verl waits.
func testVerlsPatience(t *testing.T, s *server) {
	s = s.with(t, func(c *mayfly.Config) {
		c.Serve.Workers = 1
		c.Serve.QueueTimeout = time.Hour
	})
	s.hold(asleep)
	const body = `{"code": "", "language": "python", "compile_timeout": 0.001, "run_timeout": 1}`
	s.expect(504, "as long as this client can wait", "POST /run_code", body)
}

// verl asks for 1024 MB unless it is told otherwise. Dify takes a result of 400,000 characters, and JSON makes 12 bytes
// of some.
func TestTheDefaultLimitsTakeWhatTheOtherServicesDo(t *testing.T) {
	s := start(t, testConfig(t))
	const hoard = `{"code": "print(len(bytes(800 << 20)))", "language": "python", "memory_limit_MB": 1024}`
	s.expect(200, `"stdout":"838860800\n"`, "POST /run_code", hoard)

	const long = `import json; print(json.dumps("\U0001f600" * 400_000))`
	reply := s.expect(200, `"error":"","exit_code":0`, difyRun, difyBody(long))
	if got := strings.Count(reply, "ud83d"); got != 400_000 {
		t.Errorf("%d characters came back", got)
	}
}
