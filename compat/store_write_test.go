//go:build compat

package compat

import (
	"archive/zip"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

// The secrets of the keys in the stored fixtures.
const (
	appSecret     = "the-secret-of-the-app-key"
	revokedSecret = "the-secret-of-the-revoked-key"
)

// century is how long the things in the fixtures last that have to expire.
const century = "876000h"

// neverExpire holds for the command that writes a fixture and for the one that reads it.
var neverExpire = []string{
	"MAYFLY_NOTEBOOKS_EXPIRY=0s",
	"MAYFLY_AUDIT_RETENTION=0s",
	"MAYFLY_UPLOADS_RETENTION=" + century,
}

// fillStore puts one of everything into an empty store.
func fillStore(m *install) {
	m.t.Helper()
	m.expect(0, appSecret, "keys", "import", "app", "--end-users", "--metrics", "--rate", "500", "--concurrency", "8")
	revoked := m.expect(0, revokedSecret, "keys", "import", "former", "--json")
	m.run("keys", "revoke", decode[struct{ ID string }](m.t, revoked).ID)

	m.run("bans", "add", "app/banned", "--reason", "until it is lifted")
	m.run("bans", "add", "app/suspended", "--reason", "for a century", "--for", century)

	m.with("MAYFLY_AUDIT_CONTENT=true").expect(1, "", "run", "--user", "app/ana", "-c", "1 / 0")
	m.expect(3, "", "run", "-c", "import subprocess")
	m.expect(3, "", "run", "--user", "app/banned", "-c", "1")

	for _, step := range []string{"plain.py", "definitions.py", "frame.py"} {
		code := readFile(m.t, filepath.Join("testdata", "steps", step))
		m.run("run", "--user", "app/ana", "--notebook", "analysis", "--file", "sales.csv", "-c", code)
	}

	s := m.serve().as(appSecret)
	s.upload("&user=ana")
	s.expect(http.StatusOK, "POST /v1/run", `{"code": "print('over HTTP')", "user": "ana"}`)
	s.stop()
}

// pack writes the folder to a fixture.
func pack(t *testing.T, dir, name string) {
	t.Helper()
	file, err := os.Create(filepath.Join(fixtures, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	archive := zip.NewWriter(file)
	if err := archive.AddFS(os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
}

// unpack copies a fixture into the folder.
func unpack(t *testing.T, name, dir string) {
	t.Helper()
	archive, err := zip.OpenReader(filepath.Join(fixtures, name))
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()

	if err := os.CopyFS(dir, archive); err != nil {
		t.Fatal(err)
	}
}
