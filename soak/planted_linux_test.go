//go:build soak

package soak

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	_ "modernc.org/sqlite" // the driver

	"github.com/mayfly-sandbox/mayfly"
)

// A tamperer changes each reply on its way to the clients.
type tamperer struct {
	http.RoundTripper
	change func([]byte) []byte
}

func (t tamperer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	err = errors.Join(err, response.Body.Close())
	response.Body = io.NopCloser(bytes.NewReader(t.change(body)))
	return response, err
}

func expect(t *testing.T, err error, complaints ...string) {
	t.Helper()
	for _, complaint := range complaints {
		if err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("no complaint of %q: %v", complaint, err)
		}
	}
}

func TestWhatIsPlantedIsCaught(t *testing.T) {
	s := newSite(t, anyDocker(t))
	s.environment = []string{"MAYFLY_SERVE_WORKERS=32", "MAYFLY_SERVE_MEMORY=64GiB", "MAYFLY_LIMITS_TIMEOUT=10m"}
	l := newLoad(s.start())

	t.Log("wrong results")
	honest := l.client.Transport
	for _, plant := range []struct{ task, pattern, replacement, complaint string }{
		{"good/a computation", "76127", "76128", "its value is"},
		{"good/a print", `tok_\w+`, "tok_0123456789abcdef", "another run's data"},
		{"hostile/a flood of files", `"name":"tok_\w+`, `"name":"tok_0123456789abcdef`, "another run's data"},
		{"hostile/a forged success", `"timeout"`, `"success"`, "it ended as success"},
	} {
		l.client.Transport = tamperer{honest, func(reply []byte) []byte {
			return regexp.MustCompile(plant.pattern).ReplaceAll(reply, []byte(plant.replacement))
		}}
		l.during(func(kind, error) bool { return true }, func(func() int) { l.perform(l.named(plant.task)) })
		expect(t, l.err(), plant.complaint)
		l.complaints = nil
	}
	l.client.Transport = honest
	clear(l.records)

	t.Log("leaks: runs that are never ended")
	before := l.atRest()
	ctx, release := context.WithCancel(t.Context())
	var held sync.WaitGroup
	defer held.Wait()
	defer release()
	engines := slices.Repeat([]string{mayfly.EngineWasm}, 16)
	if l.hasDocker() {
		engines = append(engines, mayfly.EngineGVisor)
	}
	for _, engine := range engines {
		request := mayfly.Request{Code: "import time; kept = b'x' * (4 << 20); time.sleep(9999)", Engine: engine, Stdin: strings.Repeat("x", 1<<18), Memory: 128 << 20}
		held.Go(func() { _, _, _ = l.site.run(ctx, request, false) })
	}
	l.until(func() error {
		_, err := l.leaks(before, 0)
		for name := range slack {
			if (l.hasDocker() || name != "containers" && name != "staging files") && (err == nil || !strings.Contains(err.Error(), name)) {
				return errors.Join(errors.New("no complaint of "+name), err)
			}
		}
		return nil
	})
	release()
	_, err := l.leaks(before, patience)
	l.must(err)

	t.Log("losses")
	for _, name := range []string{"a notebook's step", "a notebook's step", "an upload", "an operator's ban"} {
		l.must(l.named(name).do(t.Context(), l))
	}
	l.must(l.verify())
	l.must(l.command("bans", "lift", slices.Collect(maps.Keys(l.bans))[0]).Run())
	_, err = l.send(t.Context(), "POST /v1/notebooks/the%20same%20for%20all/rollback?before=3&user="+l.notebooks[0].user, nil, "")
	l.must(err)
	uploads, _ := filepath.Glob(filepath.Join(l.store, "blobs", "file-*"))
	l.must(errors.Join(os.Chmod(uploads[0], 0o600), os.Truncate(uploads[0], 3)))
	db, err := sql.Open("sqlite", "file:"+filepath.Join(l.store, "mayfly.db")+"?_pragma=busy_timeout(20000)")
	l.must(err)
	_, err = db.ExecContext(t.Context(), "DELETE FROM audit WHERE position = (SELECT max(position) FROM audit)")
	l.must(errors.Join(err, db.Close()))
	expect(t, l.verify(), "a ban was lost", "a notebook's step was lost", "an upload was lost", "an audit record was lost")
}
