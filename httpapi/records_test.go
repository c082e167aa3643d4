package httpapi

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

// listRuns follows the pages to the start of the trail, and returns the IDs of each.
func (s *server) listRuns(query string, headers ...string) [][]string {
	s.t.Helper()
	var pages [][]string
	for before := ""; ; {
		var page mayfly.RecordPage
		reply := s.expect(200, `"runs":[`, "GET /v1/runs?"+query+"&before="+before, "", headers...)
		check(json.Unmarshal([]byte(reply), &page))
		var ids []string
		for _, record := range page.Records {
			ids = append(ids, record.ID)
		}
		pages = append(pages, ids)
		before = page.Before
		if before == "" {
			return pages
		}
	}
}

// forwardOnly is a store with none of the optional methods, as a program's own may be.
type forwardOnly struct{ store.Store }

func TestAKeySeesOnlyItsOwnUsersRecords(t *testing.T) {
	t.Run("embedded", func(t *testing.T) { testRecordsOfKeys(t, start(t, testConfig(t))) })
	t.Run("in a cluster", func(t *testing.T) {
		config := testConfig(t)
		config.Cluster.NATSURL = testenv.StartNATS(t, 1).URL()
		joined := must(cluster.Join(config, cluster.Options{}))
		t.Cleanup(func() { check(joined.Close()) })
		testRecordsOfKeys(t, startOn(t, config, must(joined.Store())))
	})
}

func testRecordsOfKeys(t *testing.T, s *server) {
	owners := []string{"app", "app/ana", "app/ana/x", "app/anna", "apple", "other", "other/app", `app/a&b="é"`}
	for _, user := range owners {
		check(s.store.Append(t.Context(), store.Record{ID: "of " + user, User: user, Time: time.Now()}))
	}
	if all := s.listRuns("")[0]; len(all) != len(owners) {
		t.Errorf("a server with no keys lists %q", all)
	}

	app := s.newKey(mayfly.Key{User: "app", EndUsers: true})
	alone := s.newKey(mayfly.Key{User: "app"})
	cases := []struct {
		key, user string
		sees      []string
	}{
		{key: app, sees: []string{"app", "app/ana", "app/ana/x", "app/anna", `app/a&b="é"`}},
		{key: app, user: "ana", sees: []string{"app/ana", "app/ana/x"}},
		{key: app, user: `a&b="é"`, sees: []string{`app/a&b="é"`}},
		{key: app, user: "other"},
		{key: app, user: "../other"},
		{key: alone, sees: []string{"app"}},
		{key: s.newKey(mayfly.Key{User: "other", EndUsers: true}), sees: []string{"other", "other/app"}},
	}
	plain := &server{config: s.config, sandbox: s.sandbox, store: forwardOnly{s.store}}
	for _, s := range []*server{s, plain.another(t)} {
		for _, c := range cases {
			checkRecordsArePrivate(s, c.key, "user="+url.QueryEscape(c.user), owners, c.sees)
		}
	}
	s.expect(403, "end users", "GET /v1/runs?user=other", "", alone)
	s.expect(400, "more than once", "GET /v1/runs?user=ana&user=bo", "", app)
}

// Another user's run is, in every way of asking, a run that does not exist.
func checkRecordsArePrivate(s *server, key, query string, owners, sees []string) {
	listed := s.listRuns(query, key)[0]
	for _, owner := range owners {
		id := "of " + owner
		isOwn := slices.Contains(sees, owner)
		if slices.Contains(listed, id) != isOwn {
			s.t.Errorf("with %s, the list is %q, and should be of %q", query, listed, sees)
		}
		status, text, filtered := 404, "no record of such a run", `{"runs":[]}`
		if isOwn {
			status, text, filtered = 200, "", `"id":`+toJSON(id)[:8]
		}
		s.expect(status, text, "GET /v1/runs/"+url.PathEscape(id)+"?"+query, "", key)
		s.expect(status, text, "GET /v1/runs?before="+url.QueryEscape(id)+"&"+query, "", key)
		s.expect(200, filtered, "GET /v1/runs?id="+url.QueryEscape(id)+"&"+query, "", key)
	}
}

func TestRecordsArePagedAndFiltered(t *testing.T) {
	config := testConfig(t)
	config.Tools.Calls = 0
	s := start(t, config)
	var ids []string
	for _, body := range []string{
		small,
		`{"code": "a = 0\n1 / a"}`,
		`{"code": "while True: pass", "timeout_ms": 20}`,
		`{"code": "\n\nimport socket"}`,
		`{"code": "look()", "tools": [{"name": "look"}]}`,
	} {
		ids = append(ids, idOf(s.expect(200, "", "POST /v1/run", body)))
	}
	s.expect(200, `"error_type":"ZeroDivisionError","error_line":2,`, "GET /v1/runs/"+ids[1], "")
	s.expect(200, `"limit":"limits.timeout","limit_value":"20ms"`, "GET /v1/runs/"+ids[2], "")
	s.expect(200, `"error_line":3`, "GET /v1/runs/"+ids[3], "")
	s.expect(200, `"limit":"tools.calls","limit_value":"0"`, "GET /v1/runs/"+ids[4], "")

	plain := &server{config: config, sandbox: s.sandbox, store: forwardOnly{s.store}}
	for _, s := range []*server{s, plain.another(t)} {
		for query, want := range map[string][][]string{
			"limit=2":                    {ids[3:], ids[1:3], ids[:1]},
			"limit=5&since=1h":           {ids},
			"limit=1&status=failed":      {ids[4:], ids[1:2]},
			"engine=wasm&egress=false":   {{ids[0], ids[1], ids[2], ids[4]}},
			"id=" + ids[2]:               {ids[2:3]},
			"egress=true":                {nil},
			"since=2999-01-01":           {nil},
			"since=2999-01-01T00:00:00Z": {nil},
		} {
			if got := s.listRuns(query); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s: got %v, want %v", query, got, want)
			}
		}
	}

	for query, text := range map[string]string{
		"limit=0":         "from 1 to 1000",
		"limit=1001":      "from 1 to 1000",
		"status=slow":     "must be one of",
		"staus=timeout":   "no filter",
		"since=yesterday": "not a duration",
		"egress=yes":      "true or false",
	} {
		s.expect(400, text, "GET /v1/runs?"+query, "")
	}
	s.with(t, func(c *mayfly.Config) { c.Limits.Timeout = 1 }).expect(400, "too long to search", "GET /v1/runs", "")
	s.with(t, func(c *mayfly.Config) { c.Audit.Enabled = false }).expect(404, "audit.enabled", "GET /v1/runs", "")

	for _, id := range []string{"a", "b", "c"} {
		large := store.Record{ID: id, User: "large", Time: time.Now(), Code: strings.Repeat("#", 5<<20)}
		check(s.store.Append(t.Context(), large))
	}
	if got := fmt.Sprint(s.listRuns("user=large")); got != "[[b c] [a]]" {
		t.Errorf("large records come as %s", got)
	}
}
