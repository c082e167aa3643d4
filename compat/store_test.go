//go:build compat

package compat

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// The flag -record makes each of these tests write its fixture first. TestData reads the same fixtures.

func TestEmbeddedStore(t *testing.T) {
	if *record {
		writer := newInstall(t).with(neverExpire...)
		fillStore(writer)
		pack(t, writer.storeDir, "store.zip")
	}
	checkStore(releasedStore(t), "store.txt")
}

func TestClusterStore(t *testing.T) {
	if *record {
		dir := t.TempDir()
		writer, nats := newClusterInstall(t, dir)
		fillStore(writer)
		if err := nats.Stop(); err != nil {
			t.Fatalf("stopping nats-server: %v", err)
		}
		pack(t, filepath.Join(dir, natsFolder), "jetstream.zip")
	}
	checkStore(releasedCluster(t), "jetstream.txt")
}

// releasedStore returns an install with the embedded store that the released command wrote.
func releasedStore(t *testing.T) *install {
	t.Helper()
	m := newInstall(t).with(neverExpire...)
	unpack(t, "store.zip", m.storeDir)
	return m
}

// natsFolder is where testenv's first server keeps its streams.
const natsFolder = "nats-0"

// releasedCluster returns an install whose NATS has the streams that the released command wrote.
func releasedCluster(t *testing.T) *install {
	t.Helper()
	dir := t.TempDir()
	unpack(t, "jetstream.zip", filepath.Join(dir, natsFolder))
	m, _ := newClusterInstall(t, dir)
	return m
}

// newClusterInstall starts a NATS server in the folder, and returns an install that uses it.
func newClusterInstall(t *testing.T, dir string) (*install, *testenv.Process) {
	t.Helper()
	nats, err := testenv.NewNATS(dir, 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nats.Kill)

	m := newInstall(t).with(neverExpire...).with("MAYFLY_CLUSTER_NATS_URL=" + nats.URL())
	return m, nats.Servers[0]
}

// checkStore reads all that fillStore wrote, and then uses it.
func checkStore(m *install, fixture string) {
	t := m.t
	anonymous := m.serve()
	s := anonymous.as(appSecret)
	uploads := decode[struct{ Files []struct{ ID string } }](t, s.expect(http.StatusOK, "GET /v1/files?user=ana", ""))
	if len(uploads.Files) != 1 {
		t.Fatalf("the uploads are %v", uploads.Files)
	}
	uploadID := uploads.Files[0].ID

	// Every value is compared, IDs and times too.
	found := facts{}
	for _, command := range []string{
		"keys list",
		"bans list",
		"audit",
		"audit --status denied --user app",
		"notebooks list --user app/ana",
		"notebooks show analysis --user app/ana",
	} {
		output := m.run(strings.Fields(command + " --json")...)
		found.addJSON(command+": lines", decodeLines(t, output), nil)
	}
	for _, path := range []string{"files", "files/" + uploadID, "notebooks", "notebooks/analysis"} {
		route := "GET /v1/" + path + "?user=ana"
		found.addReply(t, route, s.send(route, ""), nil)
	}
	found.check(t, fixture)

	anonymous.expect(http.StatusUnauthorized, "GET /v1/files", "")
	anonymous.as(revokedSecret).expect(http.StatusUnauthorized, "GET /v1/files", "")
	checkBans(m, s)
	checkUpload(s, uploadID)
	checkNotebook(m, s)
}

// A result is the part of a run's result that these tests look at.
type result struct {
	Status string
	Stdout string
	Error  struct{ Message string }
}

func (s *server) run(request object) result {
	s.t.Helper()
	body, err := json.Marshal(request)
	if err != nil {
		s.t.Fatal(err)
	}
	return decode[result](s.t, s.expect(http.StatusOK, "POST /v1/run", string(body)))
}

func checkBans(m *install, s *server) {
	for user, reason := range map[string]string{"banned": "until it is lifted", "suspended": "for a century"} {
		got := s.run(object{"code": "1", "user": user})
		if got.Status != "denied" || !strings.Contains(got.Error.Message, reason) {
			m.t.Errorf("%s: %+v", user, got)
		}
	}
	m.run("bans", "lift", "app/banned")
	m.run("run", "--user", "app/banned", "-c", "1")
}

func checkUpload(s *server, id string) {
	if got := s.expect(http.StatusOK, "GET /v1/files/"+id+"/content?user=ana", ""); got != salesCSV {
		s.t.Errorf("the upload holds %q", got)
	}

	const code = "print(open('sales.csv').read(), end='')"
	got := s.run(object{"code": code, "user": "ana", "files": []object{{"id": id}}})
	if got.Stdout != salesCSV {
		s.t.Errorf("a run with the upload: %+v", got)
	}
}

// A printed is an expression, and what print makes of it in the stored notebook.
type printed struct {
	expression string
	want       string
}

// checkPrinted evaluates each expression in a step of its own, so that each loads only what it names.
func checkPrinted(s *server, cases []printed) {
	s.t.Helper()
	for _, c := range cases {
		got := s.run(object{"code": "print(" + c.expression + ")", "user": "ana", "notebook": "analysis"})
		if got.Stdout != c.want+"\n" {
			s.t.Errorf("%s: got %+v, want %s", c.expression, got, c.want)
		}
	}
}

func checkNotebook(m *install, s *server) {
	checkPrinted(s, []printed{
		{"scalars, alias is scalars", `[None, True, 1180591620717411303424, 1.5, 2j, 'naïve', b'\x00\xff'] True`},
		{"containers", "{'tuple': (1, 2), 'set': {3}, 'frozen': frozenset({4}), 5: range(0, 6)}"},
		{"counts, numbers", "Counter({'a': 2, 'b': 1}) (Decimal('1.10'), Fraction(1, 3))"},
		{"moment, repr(path)", "2024-02-29 12:30:00+00:00 PurePosixPath('a/b')"},
		{"pattern", "re.compile('a+', re.IGNORECASE)"},
		{"large == bytes(range(256)) * 1024", "True"},
		{"table.columns, list(table['price'])", "['region', 'units', 'price'] [1.5, 2.25, None]"},
		{"double(21), point.norm(), type(point) is Point", "42 5.0 True"},
		{"open('notes.txt').read(), open('sales.csv').read()", "written in step 1 " + salesCSV},
		{"version", "3"},
	})

	// The earlier steps are whole too.
	m.run("notebooks", "rollback", "analysis", "2", "--user", "app/ana")
	got := m.run("run", "--user", "app/ana", "--notebook", "analysis", "-c", "version, len(large)")
	if got != "(1, 262144)\n" {
		m.t.Errorf("after the rollback: %q", got)
	}
}
