package httpapi

// E2B's own SDKs are tested in clients/python/tests and clients/typescript/tests. These tests are of the guards.

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

const endlessCell = `{"code": "print('begun', flush=True)\nwhile True: pass"}`

type e2bSandbox struct {
	ID    string `json:"sandboxID"`
	Token string `json:"envdAccessToken"`
}

func (s *server) newE2B(body string, headers ...string) e2bSandbox {
	s.t.Helper()
	var made e2bSandbox
	check(json.Unmarshal([]byte(s.expect(201, "", "POST /v2/sandboxes", body, headers...)), &made))
	return made
}

func (e e2bSandbox) headers(more ...string) []string {
	return append(more, "E2b-Sandbox-Id: "+e.ID, "X-Access-Token: "+e.Token)
}

// holdCell starts an endless cell. Once that has printed, it returns a way to hang up and the rest of the stream.
func (s *server) holdCell(e e2bSandbox) (io.Closer, *bufio.Reader) {
	response := s.open("POST /execute", strings.NewReader(endlessCell), e.headers()...)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	for line := ""; !strings.Contains(line, "begun"); {
		line = must(lines.ReadString('\n'))
	}
	return response.Body, lines
}

func TestE2BSandboxesBelongToTheirKey(t *testing.T) {
	s := start(t, testConfig(t))
	before := s.newE2B("{}")
	s.expect(204, "", "GET /health", "", before.headers()...)
	s.expect(200, "ok", "GET /health", "")
	key := s.newKey(mayfly.Key{User: "app"})
	s.expect(401, "unknown", "GET /health", "", before.headers()...)
	s.expect(401, `"code":401`, "POST /v2/sandboxes", "{}")

	own := s.newE2B("{}", key)
	s.expect(200, own.Token, "POST /v2/sandboxes/"+own.ID+"/connect", "{}", key)
	for _, user := range []string{"app", "other"} {
		stranger := s.newKey(mayfly.Key{User: user})
		s.expect(200, "[]", "GET /v2/sandboxes", "", stranger)
		for _, line := range []string{"GET ID", "DELETE ID", "POST ID/connect", "POST ID/timeout"} {
			s.expect(404, "not found", strings.Replace(line, "ID", "/sandboxes/"+own.ID, 1), "", stranger)
		}
	}

	// A token is good for one sandbox, and for none of another's contexts.
	sibling := s.newE2B("{}", key)
	forged := e2bSandbox{ID: own.ID, Token: sibling.Token}
	for _, line := range []string{"POST /execute", "GET /files?path=a", "POST /filesystem.Filesystem/Stat"} {
		s.expect(401, "not this sandbox's", line, "{}", forged.headers()...)
		s.expect(401, "X-Access-Token", line, "{}", key, "E2b-Sandbox-Id: "+own.ID)
	}
	context := idOf(s.expect(200, "", "POST /contexts", "{}", own.headers()...))
	inContext := withFields(small, `"context_id": "`+context+`"`)
	s.expect(404, "no such context", "POST /execute", inContext, sibling.headers()...)
	s.expect(404, "no such context", "DELETE /contexts/"+context, "", sibling.headers()...)
	s.expect(404, "not found", "GET /sandboxes/"+context, "", key)
	s.expect(401, "unknown", "POST /v1/run", small, "Authorization: Bearer "+own.Token)

	for _, document := range must(s.store.List(t.Context(), store.Notebooks, "")) {
		if bytes.Contains(document.Value, []byte(own.Token)) {
			t.Errorf("the store has the token in %q", document.Key)
		}
	}
	check(s.state.RevokeKey(t.Context(), must(s.state.Keys(t.Context()))[0].ID))
	s.expect(401, "revoked", "POST /execute", small, own.headers()...)
}

func TestE2BRunsAreLimitedBannedAndRecorded(t *testing.T) {
	s := start(t, testConfig(t))
	key := s.newKey(mayfly.Key{User: "app", EndUsers: true, Concurrency: 1})
	const forAna = `{"metadata": {"mayfly_user": "ana"}}`
	e := s.newE2B(forAna, key)

	connection, _ := s.holdCell(e)
	s.expect(429, "requests at once", "POST /execute", small, e.headers()...)
	check(connection.Close())
	s.until("hanging up cancels the run", func() bool {
		return s.recorded(store.Filter{User: "app/ana", Status: "cancelled"})
	})

	another := s.another(t) // the first may still be counting the request that was cut off
	must(s.state.AddBan(t.Context(), "app/ana", "a reason", 0))
	reply := another.expect(200, "a reason", "POST /execute", small, e.headers()...)
	if strings.Contains(reply, `"42"`) {
		t.Errorf("a banned user's code ran: %s", reply)
	}
	s.expect(403, "end users", "POST /v2/sandboxes", forAna, s.newKey(mayfly.Key{User: "b"}))
}

func TestE2BFilesStayInsideAndWithinLimits(t *testing.T) {
	config := testConfig(t)
	config.Limits.InputBytes = 200 << 10
	config.Limits.InputFiles = 2
	s := start(t, config)
	e := s.newE2B("{}")
	s.expect(200, `"/home/user/kept"`, "POST /files?path=a/../kept", strings.Repeat("x", 200<<10), e.headers()...)

	outside := []string{"/etc/passwd", "../user2/a", "/home/user/../a", "~/../a", "/home/username", "a\x00", ""}
	for _, path := range outside {
		s.expect(400, "", "GET /files?path="+url.QueryEscape(path), "", e.headers()...)
		s.expect(400, "", "POST /files?path="+url.QueryEscape(path), "text", e.headers()...)
		move := toJSON(map[string]string{"source": "kept", "destination": path})
		s.expect(400, "invalid_argument", "POST /filesystem.Filesystem/Move", move, e.headers()...)
	}

	var bomb bytes.Buffer
	packer := gzip.NewWriter(&bomb)
	must(packer.Write(make([]byte, 10<<20)))
	check(packer.Close())
	s.expect(413, "limits.input_bytes", "POST /files?path=a", bomb.String(), e.headers("Content-Encoding: gzip")...)
	s.expect(413, "limits.input_bytes", "POST /files?path=a", strings.Repeat("x", 201<<10), e.headers()...)

	const part = "--B\r\nContent-Disposition: form-data; name=file; filename=a\r\n\r\n1,2\r\n"
	form := e.headers("Content-Type: multipart/form-data; boundary=B")
	s.expect(400, "limits.input_files", "POST /files", strings.Repeat(part, 3)+"--B--", form...)
	for length := range len(part + "--B--") {
		s.expect(400, "", "POST /files", (part + "--B--")[:length], form...)
	}

	listed := s.expect(200, "kept", "POST /filesystem.Filesystem/ListDir", `{"path": "."}`, e.headers()...)
	if strings.Count(listed, `"name"`) != 1 {
		t.Errorf("a refused request left a file: %s", listed)
	}
	s.expect(200, `"files":[]`, "GET /v1/files", "")
}

func TestE2BOnTwoServersOfACluster(t *testing.T) {
	config := testConfig(t)
	config.Cluster.NATSURL = testenv.StartNATS(t, 1).URL()
	join := func() *server {
		joined := must(cluster.Join(config, cluster.Options{}))
		t.Cleanup(func() { joined.Close() })
		return startOn(t, config, must(joined.Store()))
	}
	a, b := join(), join()
	key := a.newKey(mayfly.Key{User: "app"})
	e := a.newE2B(`{"envVars": {"N": "3"}}`, key)
	b.until("the key reaches the other server", func() bool { return len(must(b.state.Keys(t.Context()))) == 1 })

	b.expect(200, e.Token, "POST /v2/sandboxes/"+e.ID+"/connect", "{}", key)
	b.expect(200, "", "POST /files?path=in", strings.Repeat("ab", 50_000), e.headers()...)
	a.expect(200, "", "POST /execute", `{"code": "import os; n = int(os.environ['N'])"}`, e.headers()...)
	const copyStart = `{"code": "open('out', 'w').write(open('in').read(n))"}`
	b.expect(200, `"text":"3"`, "POST /execute", copyStart, e.headers()...)
	a.expect(200, "aba", "GET /files?path=out", "", e.headers()...)

	_, rest := a.holdCell(e)
	b.expect(204, "", "DELETE /sandboxes/"+e.ID, "", key)
	if ending := readAll(rest); !strings.Contains(ending, `"name":"SandboxEnded"`) {
		t.Errorf("the cell's stream ended with %s", ending)
	}
	a.expect(502, "was not found", "GET /health", "", e.headers()...)
	if left := must(a.store.List(t.Context(), store.Notebooks, "")); len(left) > 0 {
		t.Errorf("the store still has %q", left[0].Key)
	}
}
