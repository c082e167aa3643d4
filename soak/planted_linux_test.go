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
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	_ "modernc.org/sqlite" // This registers the driver.

	"github.com/mayfly-sandbox/mayfly"
)

// The soak's own checks are tested here: each must notice a fault that was planted for it.
func TestWhatIsPlantedIsCaught(t *testing.T) {
	d := newDeployment(t, optionalDocker(t))
	d.env = []string{"MAYFLY_SERVE_WORKERS=32", "MAYFLY_SERVE_MEMORY=64GiB", "MAYFLY_LIMITS_TIMEOUT=10m"}
	l := startLoad(d)

	t.Log("wrong results")
	l.plantWrongResults()
	t.Log("leaks: runs that are never ended")
	l.plantLeaks()
	t.Log("losses")
	l.plantLosses()
}

func expectAll(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !says(err, text) {
			t.Errorf("no complaint of %q: %v", text, err)
		}
	}
}

// A tamperingTransport changes each reply on its way to the clients.
type tamperingTransport struct {
	honest      http.RoundTripper
	pattern     *regexp.Regexp
	replacement string
}

func (t tamperingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.honest.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	err = errors.Join(err, response.Body.Close())
	changed := t.pattern.ReplaceAll(body, []byte(t.replacement))
	response.Body = io.NopCloser(bytes.NewReader(changed))
	return response, err
}

func (l *load) plantWrongResults() {
	const foreignToken = "tok_0123456789abcdef"
	honest := l.client.Transport
	for _, plant := range []struct{ task, pattern, replacement, want string }{
		{task: "good/a computation", pattern: "76127", replacement: "76128", want: "its value is"},
		{task: "good/a print", pattern: `tok_\w+`, replacement: foreignToken, want: "another run's data"},
		{
			task:        "hostile/a flood of files",
			pattern:     `"name":"tok_\w+`,
			replacement: `"name":"` + foreignToken,
			want:        "another run's data",
		},
		{task: "hostile/a forged success", pattern: `"timeout"`, replacement: `"success"`, want: "it ended as success"},
	} {
		l.client.Transport = tamperingTransport{
			honest:      honest,
			pattern:     regexp.MustCompile(plant.pattern),
			replacement: plant.replacement,
		}
		// A wrong result must count even during a fault that excuses everything.
		anything := l.beginFault(func(kind, error) bool { return true })
		l.perform(l.task(plant.task))
		l.endFault(anything)
		expectAll(l.t, l.err(), plant.want)
		l.failures = nil
	}
	l.client.Transport = honest
	clear(l.ledger.runs) // It has the statuses that were tampered with.
}

// plantLeaks holds runs open, which looks like a leak of every resource.
func (l *load) plantLeaks() {
	before := l.measureAtRest()
	engines := slices.Repeat([]string{mayfly.EngineWasm}, 16)
	if l.hasDocker() {
		engines = append(engines, mayfly.EngineGVisor)
	}

	var held sync.WaitGroup
	defer held.Wait()
	ctx, release := context.WithCancel(l.t.Context())
	defer release()
	for _, engine := range engines {
		request := mayfly.Request{
			Code:   "import time; kept = b'x' * (4 << 20); time.sleep(9999)",
			Engine: engine,
			Stdin:  strings.Repeat("x", 1<<18),
			Memory: 128 << 20,
		}
		held.Go(func() { _, _, _ = l.postRun(ctx, request, anyReply) })
	}

	l.until(func() error {
		_, err := l.findLeaks(before, 0)
		for _, name := range resources {
			needsDocker := name == containerCount || name == stagingFiles
			if needsDocker && !l.hasDocker() {
				continue
			}
			if !says(err, name) {
				return errors.Join(errors.New("no complaint of "+name), err)
			}
		}
		return nil
	})
	release()
	_, err := l.findLeaks(before, waitLimit)
	l.must(err)
}

// plantLosses stores one of each thing, and then takes it away behind the ledger's back.
func (l *load) plantLosses() {
	for _, name := range []string{"a notebook's step", "a notebook's step", "an upload", "an operator's ban"} {
		l.must(l.do(name))
	}
	l.must(l.findLosses())

	bannedUser := slices.Collect(maps.Keys(l.ledger.bans))[0]
	l.must(l.command("bans", "lift", bannedUser).Run())

	// findLosses added the third step.
	rollBack := "POST /v1/notebooks/" + url.PathEscape(notebookName) + "/rollback?before=3"
	_, err := l.send(l.t.Context(), rollBack+"&user="+l.ledger.notebooks[0].user, nil, anyReply)
	l.must(err)

	blobs, _ := filepath.Glob(filepath.Join(l.storeDir, "blobs", "file-*"))
	l.must(os.Chmod(blobs[0], 0o600))
	l.must(os.Truncate(blobs[0], 3))

	db, err := sql.Open("sqlite", "file:"+filepath.Join(l.storeDir, "mayfly.db")+"?_pragma=busy_timeout(20000)")
	l.must(err)
	_, err = db.ExecContext(l.t.Context(), "DELETE FROM audit WHERE position = (SELECT max(position) FROM audit)")
	l.must(errors.Join(err, db.Close()))

	expectAll(l.t, l.findLosses(),
		"a ban was lost", "a notebook's step was lost", "an upload was lost", "an audit record was lost")
}
