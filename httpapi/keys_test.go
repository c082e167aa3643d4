package httpapi

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestWithKeys(t *testing.T) {
	s := start(t, testConfig(t))
	s.expect(200, "success", "POST /v1/run", small)
	app := s.newKey(mayfly.Key{User: "app", EndUsers: true})
	other := s.newKey(mayfly.Key{User: "other", Metrics: true})

	for _, route := range allRoutes(s.config, testOptions) {
		line := route.Method + " " + route.Path
		switch {
		case route.Method == "OPTIONS":
			s.expect(204, "", line, "")
		case route.Open:
			s.expect(200, "", line, "")
		case route.Identify != nil: // Not even a good key stands in for the route's own token.
			s.expect(401, "X-Access-Token", line, small)
			s.expect(401, "X-Access-Token", line, small, app)
		default:
			s.expect(401, "needs a key", line, small)
			s.expect(401, "unknown", line, small, "X-Api-Key: wrong")
		}
	}
	s.expect(200, "success", "POST /v1/run", small, app, "Host: example.test")
	s.expect(403, "--metrics", "GET /metrics", "", app)
	s.expect(200, "figures", "GET /metrics", "", other)

	checkFilesArePrivate(s, app, other)

	must(s.state.AddBan(t.Context(), "app/ana", "a test", 0))
	s.expect(200, `"rule":"ban"`, "POST /v1/run", `{"code": "1", "user": "ana"}`, app)
	s.expect(200, "success", "POST /v1/run", `{"code": "1", "user": "bo"}`, app)

	checkLimitsOfKeys(s)
	checkSandboxFusionUser(t, s)

	// With every key revoked, even a new server stays shut.
	for _, key := range must(s.state.Keys(t.Context())) {
		check(s.state.RevokeKey(t.Context(), key.ID))
	}
	s.expect(401, "revoked", "POST /v1/run", small, app)
	s.another(t).expect(401, "needs a key", "POST /v1/run", small)
}

// One user's file is, to all others, a file that does not exist.
func checkFilesArePrivate(s *server, app, other string) {
	id := idOf(s.expect(201, `"user":"app/ana"`, "POST /v1/files?name=a.csv&user=ana", "hers", app))
	strangers := []struct{ key, user string }{
		{key: app},
		{key: app, user: "bo"},
		{key: app, user: "app/ana"},
		{key: other},
	}
	lines := []string{
		"GET /v1/files/ID",
		"GET /v1/files/ID/content",
		"GET /v1/files/ID/describe",
		"DELETE /v1/files/ID",
	}
	for _, stranger := range strangers {
		query := "?user=" + stranger.user
		for _, line := range lines {
			ask := func(id string) string {
				reply := s.expect(404, "", strings.Replace(line, "ID", id, 1)+query, "", stranger.key)
				return strings.ReplaceAll(reply, id, "ID")
			}
			if hers, none := ask(id), ask("file-none"); hers != none {
				s.t.Errorf("%s tells %s from %s", line, hers, none)
			}
		}
		s.expect(200, `"files":[]`, "GET /v1/files"+query, "", stranger.key)
		s.expect(404, "no such file", "POST /v1/run", runThatReads(id, stranger.user), stranger.key)
	}
	s.expect(404, "no such file", "POST /v1/run", runThatReads("ana/"+id, ""), app)
	s.expect(403, "end users", "POST /v1/run", runThatReads(id, "app/ana"), other)
	s.expect(400, "query", "GET /v1/files?user=a;b", "", app)
	s.expect(200, "hers", "POST /v1/run", runThatReads(id, "ana"), app)
}

func checkLimitsOfKeys(s *server) {
	slow := s.newKey(mayfly.Key{User: "slow", Rate: 0.001})
	s.expect(200, "success", "POST /v1/run", small, slow)
	s.expect(429, "a second", "POST /v1/run", small, slow)
	s.expect(504, "a second", "POST /run_code", small, slow)

	narrow := s.newKey(mayfly.Key{User: "narrow", Concurrency: 1})
	s.expect(200, "success", "POST /v1/run", small, narrow)
	s.hold(asleep, narrow)
	s.expect(429, "at once", "POST /v1/run", small, narrow)
}

func checkSandboxFusionUser(t *testing.T, s *server) {
	const body = `{"code": "", "language": "python"}`
	s = s.with(t, func(c *mayfly.Config) { c.Serve.SandboxFusionUser = "trainer" })
	s.expect(200, "Success", "POST /run_code", body)
	s.expect(403, "web page", "POST /run_code", body, "Origin: http://example.test")
	s.expect(401, "needs a key", "POST /v1/run", small)
	if !s.recorded(store.Filter{User: "trainer"}) {
		t.Error("the run was not that user's")
	}
}
