package api

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/state/bans"
	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
	"github.com/mayfly-sandbox/mayfly/store"
)

func TestWithKeys(t *testing.T) {
	s := start(t, testConfig(t))
	s.expect(200, "success", "POST /v1/run", small)
	app, other := s.key(keys.Key{User: "app", EndUsers: true}), s.key(keys.Key{User: "other", Metrics: true})
	for _, r := range newServer(s.Options).routes() {
		if line := r.method + " " + r.path; r.open {
			s.expect(200, "", line, "")
		} else {
			s.expect(401, "needs a key", line, small)
			s.expect(401, "unknown", line, small, "X-Api-Key: wrong")
		}
	}
	s.expect(200, "success", "POST /v1/run", small, app, "Host: example.test")
	s.expect(403, "--metrics", "GET /metrics", "", app)
	s.expect(200, "figures", "GET /metrics", "", other)

	// One user's file is, to all others, a file that does not exist.
	id := field(s.expect(201, `"user":"app/ana"`, "POST /v1/files?name=a.csv&user=ana", "hers", app), "id")
	for _, who := range [][2]string{{app, ""}, {app, "bo"}, {app, "app/ana"}, {other, ""}} {
		for _, line := range []string{"GET /v1/files/ID", "GET /v1/files/ID/content", "GET /v1/files/ID/describe", "DELETE /v1/files/ID"} {
			ask := func(id string) string {
				return strings.ReplaceAll(s.expect(404, "", strings.Replace(line, "ID", id, 1)+"?user="+who[1], "", who[0]), id, "ID")
			}
			if hers, none := ask(id), ask("file-none"); hers != none {
				t.Errorf("%s tells %s from %s", line, hers, none)
			}
		}
		s.expect(200, `"files":[]`, "GET /v1/files?user="+who[1], "", who[0])
		s.expect(404, "no such file", "POST /v1/run", reads(id, who[1]), who[0])
	}
	s.expect(404, "no such file", "POST /v1/run", reads("ana/"+id, ""), app)
	s.expect(403, "end users", "POST /v1/run", reads(id, "app/ana"), other)
	s.expect(400, "query", "GET /v1/files?user=a;b", "", app)
	s.expect(200, "hers", "POST /v1/run", reads(id, "ana"), app)

	must(0, bans.Add(t.Context(), s.Store, bans.New("app/ana", "a test", 0)))
	s.expect(200, `"rule":"ban"`, "POST /v1/run", `{"code": "1", "user": "ana"}`, app)
	s.expect(200, "success", "POST /v1/run", `{"code": "1", "user": "bo"}`, app)

	slow, narrow := s.key(keys.Key{User: "slow", Rate: 0.001}), s.key(keys.Key{User: "narrow", Concurrency: 1})
	s.expect(200, "success", "POST /v1/run", small, slow)
	s.expect(429, "a second", "POST /v1/run", small, slow)
	s.expect(504, "a second", "POST /run_code", small, slow)
	s.expect(200, "success", "POST /v1/run", small, narrow)
	s.hold(asleep, narrow)
	s.expect(429, "at once", "POST /v1/run", small, narrow)

	const fused = `{"code": "", "language": "python"}`
	guests := s.with(t, func(c *mayfly.Config) { c.Serve.SandboxFusionUser = "trainer" })
	guests.expect(200, "Success", "POST /run_code", fused)
	guests.expect(403, "web page", "POST /run_code", fused, "Origin: http://example.test")
	guests.expect(401, "needs a key", "POST /v1/run", small)
	if !s.recorded(store.Filter{User: "trainer"}) {
		t.Error("the run was not the guest's")
	}

	// With every key revoked, even a new server stays shut.
	for _, key := range must(keys.List(t.Context(), s.Store)) {
		must(0, keys.Revoke(t.Context(), s.Store, key.ID))
	}
	s.expect(401, "revoked", "POST /v1/run", small, app)
	s.with(t, func(*mayfly.Config) {}).expect(401, "needs a key", "POST /v1/run", small)
}
