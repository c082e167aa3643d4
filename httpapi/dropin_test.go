package httpapi

import (
	"net/url"
	"os"
	"testing"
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
