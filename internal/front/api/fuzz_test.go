package api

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
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// No request is a fault of the host, gets a run without a key, or reads another user's file.
func FuzzHTTP(f *testing.F) {
	c := mayfly.DefaultConfig()
	c.Runtime.Dir, c.Store.Dir, c.GVisor.Host = testenv.Runtime(), f.TempDir(), testenv.NoDocker
	c.Limits.Timeout, c.Limits.Memory = 200*time.Millisecond, 64<<20
	sandbox, kept, secret := must(mayfly.New(f.Context(), c)), must(sqlite.Open(f.Context(), c.Store.Dir, 0)), keys.NewSecret()
	defer kept.Close()
	defer sandbox.Close()
	must(keys.Add(f.Context(), kept, secret, keys.Key{User: "app", EndUsers: true}))
	lanes := admission.New(admission.Options{Memory: 1 << 40, Queue: 8, QueueTimeout: time.Minute})
	s := newServer(Options{Config: c, Sandbox: sandbox, Store: kept, Lanes: lanes})
	const private = "for_the_eyes_of_other"
	theirs := must(s.intake.Add(f.Context(), "other", "other", "a.csv", -1, strings.NewReader(private+"\n1\n")))

	const read = `open(\"a.csv\").read()`
	f.Add("POST /v1/run", "Accept: text/event-stream", `{"code": "print(1)", "notebook": "n", "files": [{"name": "a", "text": ""}]}`)
	f.Add("POST /v1/run", "", `{"code": "`+read+`", "user": "../other", "files": [{"id": "THEIRS"}]}`)
	f.Add("POST /v1/explain", "Content-Encoding: gzip", `{"code": "import pty"}`)
	f.Add("POST /v1/files?name=a.csv&user=ana", "Content-Type: multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=file\r\n\r\n1\r\n--b--\r\n")
	f.Add("GET /v1/files/THEIRS/content?user=other", "", "")
	f.Add("GET /v1/files/..%2Fother%2FTHEIRS/describe?options={}", "", "")
	f.Add("POST /v1/notebooks/n/rollback?before=1", "traceparent: 00-1-2-01", "")
	f.Add("POST /run_code", "", `{"code": "print(1)", "language": "python", "files": {"a": "eA=="}, "fetch_files": ["a"], "run_timeout": 1}`)
	f.Add("POST /v1/sandbox/run", "", `{"code": "print(1)", "language": "python3", "preload": "1"}`)
	f.Add("POST /mcp", "Content-Type: application/json\r\nAccept: application/json, text/event-stream",
		`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "run_python", "arguments": {"code": "`+read+`", "files": ["THEIRS"]}}}`)
	f.Fuzz(func(t *testing.T, line, headers, body string) {
		line, body = strings.ReplaceAll(line, "THEIRS", theirs.ID), strings.ReplaceAll(body, "THEIRS", theirs.ID)
		text := fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n%s\r\n\r\n%s", line, len(body), strings.TrimSpace("X: 1\r\n"+headers), body)
		for _, keyed := range []bool{false, true} {
			request, err := http.ReadRequest(bufio.NewReader(strings.NewReader(text)))
			if err != nil {
				return
			} else if keyed {
				request.Header.Set("Authorization", "Bearer "+secret)
			}
			reply := httptest.NewRecorder()
			s.mux.ServeHTTP(reply, request.WithContext(t.Context()))
			said := reply.Body.String()
			switch {
			case reply.Code >= 500, strings.Contains(said, private), strings.Contains(said, c.Store.Dir):
			case !keyed && reply.Code < 300 && request.Method != http.MethodGet && request.Method != http.MethodHead:
			case !keyed && reply.Code < 300 && strings.HasPrefix(request.URL.Path, "/v1/") && request.URL.Path != "/v1/ping":
			case strings.HasPrefix(reply.Header().Get("Content-Type"), "application/json") && said != "" && !json.Valid([]byte(said)):
			default:
				continue
			}
			t.Fatalf("with a key: %v; the reply: %d %.500s", keyed, reply.Code, said)
		}
	})
}
