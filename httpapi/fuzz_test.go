package httpapi

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// In a seed, THEIRS stands for the ID of another user's file, and WAITING for that of a run that waits.
func addSeeds(f *testing.F) {
	const read = `open(\"a.csv\").read()`
	f.Add("POST /v1/run", acceptEvents, `{"code": "print(1)", "notebook": "n", "files": [{"name": "a", "text": ""}]}`)
	f.Add("POST /v1/run", "", `{"code": "`+read+`", "user": "../other", "files": [{"id": "THEIRS"}]}`)
	f.Add("POST /v1/run", "", withTools("get(1)"))
	f.Add("POST /v1/stubs", "", `{"tools": [{"name": "f", "parameters": {"properties": {"a": {"$ref": "#"}}}}]}`)
	f.Add("POST /v1/runs/WAITING/resume", "", result(1, "[1]"))
	f.Add("DELETE /v1/runs/WAITING", "", "")
	f.Add("POST /v1/explain", "Content-Encoding: gzip", `{"code": "import pty"}`)
	f.Add("POST /v1/files?name=a.csv&user=ana", "Content-Type: multipart/form-data; boundary=b",
		"--b\r\nContent-Disposition: form-data; name=file\r\n\r\n1\r\n--b--\r\n")
	f.Add("GET /v1/files/THEIRS/content?user=other", "", "")
	f.Add("GET /v1/files/..%2Fother%2FTHEIRS/describe?options={}", "", "")
	f.Add("POST /v1/notebooks/n/rollback?before=1", "traceparent: 00-1-2-01", "")
	f.Add("POST /run_code", "",
		`{"code": "print(1)", "language": "python", "files": {"a": "eA=="}, "fetch_files": ["a"], "run_timeout": 1}`)
	f.Add("POST /v1/sandbox/run", "", `{"code": "print(1)", "language": "python3", "preload": "1"}`)
	f.Add("POST /mcp", "Content-Type: application/json\r\nAccept: application/json, text/event-stream",
		toolCall(`{"code": "`+read+`", "files": ["THEIRS"]}`))
}

// No request is a fault of the host, gets a run without a key, or reads another user's file.
func FuzzHTTP(f *testing.F) {
	config := testConfig(f)
	config.Limits.Timeout = 200 * time.Millisecond
	config.Limits.Memory = 64 << 20
	config.Tools.Waiting = 200 * time.Millisecond
	sandbox := must(mayfly.New(f.Context(), config))
	defer sandbox.Close()
	handler := New(sandbox, Options{Loopback: true})
	defer handler.Close()

	_, secret, err := sandbox.State().CreateKey(f.Context(), mayfly.Key{User: "app", EndUsers: true})
	check(err)
	const private = "for_the_eyes_of_other"
	upload := mayfly.UploadRequest{User: "other", Name: "a.csv", Content: strings.NewReader(private + "\n1\n")}
	theirs := must(sandbox.State().Upload(f.Context(), upload))

	addSeeds(f)
	f.Fuzz(func(t *testing.T, line, headers, body string) {
		line = strings.ReplaceAll(line, "THEIRS", theirs.ID)
		if strings.Contains(line, "WAITING") {
			line = strings.ReplaceAll(line, "WAITING", startWaiting(handler, secret))
		}
		body = strings.ReplaceAll(body, "THEIRS", theirs.ID)
		headers = strings.TrimSpace("X: 1\r\n" + headers)
		const format = "%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n%s\r\n\r\n%s"
		text := fmt.Sprintf(format, line, len(body), headers, body)

		for _, keyed := range []bool{false, true} {
			request, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
			if err != nil {
				return
			}
			if keyed {
				request.Header.Set("Authorization", "Bearer "+secret)
			}
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, request.WithContext(t.Context()))

			said := reply.Body.String()
			leaks := strings.Contains(said, private) || strings.Contains(said, config.Store.Dir)
			letIn := !keyed && reply.Code < 300 && needsKey(request)
			if reply.Code >= 500 || leaks || letIn || hasBrokenJSON(reply) {
				t.Fatalf("with a key: %v; the reply: %d %.500s", keyed, reply.Code, said)
			}
		}
	})
}

func startWaiting(handler *Handler, secret string) (id string) {
	request := httptest.NewRequest(http.MethodPost, "/v1/run", strings.NewReader(withTools("get(1), get(2)")))
	request.Header.Set("Authorization", "Bearer "+secret)
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	return idOf(reply.Body.String())
}

func needsKey(request *http.Request) bool {
	if request.Method != http.MethodGet && request.Method != http.MethodHead {
		return true
	}
	return strings.HasPrefix(request.URL.Path, "/v1/") && request.URL.Path != "/v1/ping"
}

func hasBrokenJSON(reply *httptest.ResponseRecorder) bool {
	isJSON := strings.HasPrefix(reply.Header().Get("Content-Type"), "application/json")
	return isJSON && reply.Body.Len() > 0 && !json.Valid(reply.Body.Bytes())
}
