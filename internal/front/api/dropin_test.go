package api

import (
	"encoding/json"
	"net/url"
	"os"
	"testing"
)

func fusion(_ *testing.T, s *site) {
	for fields, want := range map[string]string{
		`"code": "print(input()); 5", "stdin": "a"`:    `"return_code":0,"stdout":"a\n","stderr":""`,
		`"code": "raise SystemExit(3)", "stdin": null`: `"return_code":3,"stdout":"","stderr":""`,
		`"code": "1/0"`:                                         `ZeroDivisionError: division by zero\n"`,
		`"code": "import socket"`:                               `"stderr":"Denied: `,
		`"code": "while 1: 0", "run_timeout": 0.05`:             `"status":"TimeLimitExceeded"`,
		`"code": "bytearray(200<<20)", "memory_limit_MB": 64`:   `{"status":"Failed"`,
		`"code": "import grp", "memory_limit_MB": -1, "new": 1`: `{"status":"SandboxError"`,

		`"code": "open('e', 'w').close(); 1/0", "files": {"d/a": "YQ==", "n": null}, "fetch_files": ["e", "/mnt/data/d/a", "n", "../x"]`: `"files":{"/mnt/data/d/a":"YQ==","e":""}`,
	} {
		s.expect(200, want, "POST /run_code", `{"language": "python", `+fields+`}`)
	}
	s.expect(400, "relative path", "POST /run_code", `{"language": "python", "code": "", "files": {"../a": ""}}`)
	s.expect(400, "not served", "POST /run_code", `{"language": "cpp", "code": ""}`)
	s.expect(200, `"pong"`, "GET /v1/ping", "")
}

func difyBody(code string) string {
	return string(must(json.Marshal(map[string]any{"language": "python3", "code": code, "preload": "given = 7", "enable_network": true})))
}

func dify(_ *testing.T, s *site) {
	const line = "POST /v1/sandbox/run"
	for code, want := range map[string]string{
		"import sys; print(given); print('careful', file=sys.stderr)": `{"code":0,"message":"success","data":{"stdout":"7\n","stderr":"careful\n","error":"","exit_code":0}}`,

		"1/0":               `"error":"process exited with code 1\nTraceback`,
		"print('x' * 9999)": `"error":"process exited with code -1\nerror: the output is over`,
	} {
		s.expect(200, want, line, difyBody(code), "X-Api-Key: ignored")
	}
	s.expect(200, `"stdout":"<<RESULT>>1,2<<RESULT>>\n"`, line, difyBody(string(must(os.ReadFile("testdata/template_node.py")))))
	form := url.Values{"language": {"python3"}, "code": {"print('a&b' + '=')"}}.Encode()
	s.expect(200, `"stdout":"a&b=\n"`, line, form, "Content-Type: application/x-www-form-urlencoded")
	s.expect(400, `"code":-400`, line, `{"language": "nodejs", "code": "1"}`)
	s.expect(200, `"name":"jinja2"`, "GET /v1/sandbox/dependencies?language=python3", "")
}
