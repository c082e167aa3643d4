//go:build soak

package soak

import (
	"bytes"
	"cmp"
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
	"syscall"
	"testing"
	"time"

	_ "modernc.org/sqlite" // This registers the driver.

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// The soak's own checks are tested here: each must notice a fault that was planted for it.
func TestWhatIsPlantedIsCaught(t *testing.T) {
	d := newDeployment(t, optionalDocker(t))
	d.env = []string{
		"MAYFLY_SERVE_WORKERS=64",
		"MAYFLY_SERVE_MEMORY=64GiB",
		"MAYFLY_LIMITS_TIMEOUT=10m",
		"MAYFLY_TABLES_CACHE=64MiB",
		"MAYFLY_WASM_CHILD_RUNS=1000000",
	}
	l := startLoad(d)

	t.Log("wrong results")
	l.plantWrongResults()
	t.Log("runs that are lost, with no strike to explain it")
	l.plantLostRuns()
	t.Log("leaks: runs that are never ended, a cache that grows, and children that are not waited for")
	before := l.measureAtRest()
	l.plantLeaks(before)
	l.plantCachedTables(before)
	l.plantChildren(before)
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

func (l *load) tamper(pattern, replacement string) (restore func()) {
	honest := l.client.Transport
	compiled := regexp.MustCompile(pattern)
	l.client.Transport = tamperingTransport{honest: honest, pattern: compiled, replacement: replacement}
	return func() { l.client.Transport = honest }
}

func (l *load) plantWrongResults() {
	const foreignToken = "tok_0123456789abcdef"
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
		restore := l.tamper(plant.pattern, plant.replacement)
		// A wrong result must count even during a fault that excuses everything.
		anything := l.beginFault(func(kind, error) bool { return true })
		l.perform(l.task(plant.task))
		l.endFault(anything)
		restore()
		expectAll(l.t, l.err(), plant.want)
		l.failures = nil
	}
	clear(l.ledger.runs) // It has the statuses that were tampered with.
}

// plantLostRuns makes runs look lost. A kill may excuse only those of one key, and only as many as there are clients.
func (l *load) plantLostRuns() {
	restore := l.tamper(`"type":"KeyError"`, `"type":"`+sandboxLost+`"`)
	defer restore()
	lose := func(key int) {
		_, err := l.run(l.t.Context(), mayfly.Request{Code: "{}[1]", User: userOf(key)}, "")
		l.noteFailure(task{name: "a lost run"}, time.Now(), err)
	}
	expectComplaint := func(key int) {
		l.must(l.err())
		lose(key)
		expectAll(l.t, l.err(), "a run of "+keyUser(key)+" was cut short")
		l.failures = nil
	}

	expectComplaint(0)
	kill := l.beginFault((&strike{signal: syscall.SIGKILL}).excuses)
	defer l.endFault(kill)
	lose(0)
	expectComplaint(1)
	for range clientCount {
		lose(0)
	}
	expectComplaint(0)
}

// plantLeaks holds runs open, which looks like a leak of nearly every resource.
func (l *load) plantLeaks(before footprint) {
	engines := slices.Repeat([]string{mayfly.EngineWasm}, 48)
	// Sleeping runs take no threads, and none of the server's own mappings. Those are read as a child's memory is.
	leaking := []string{liveHeap, descriptors, localSockets, goroutines}
	for _, resource := range []string{privateMemory, mappingCount, descriptors} {
		leaking = append(leaking, ofChild(baseRuntime, resource))
	}
	if l.hasDocker() {
		leaking = append(leaking, containerCount, stagingFiles)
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
		_, err := l.findLeaks(before, l.resources(), 0)
		for _, name := range leaking {
			if !says(err, "["+name+"]") {
				return errors.Join(errors.New("no complaint of "+name), err)
			}
		}
		return nil
	})
	release()
	// A child gives back its threads and its heap only in Go's own time.
	_, err := l.findLeaks(before, append(serverResources, ofChild(baseRuntime, descriptors)), waitLimit)
	l.must(err)
}

// plantCachedTables fills a cache that is far bigger than the soak's.
func (l *load) plantCachedTables(before footprint) {
	for range l.allowance(memoryFiles) + 1 {
		l.must(l.do("good/a table under a name that everyone uses"))
	}
	_, err := l.findLeaks(before, l.resources(), 0)
	expectAll(l.t, err, "["+memoryFiles+"]")
}

// plantChildren adds a child for a key that the soak does not know. It then kills one while the server is stopped, and
// so cannot wait for it.
func (l *load) plantChildren(before footprint) {
	known := l.secrets[0]
	l.secrets[0] = l.createKey("a stranger")
	_, _, err := l.postRun(l.t.Context(), mayfly.Request{Code: "1", User: userOf(0)}, anyReply)
	l.secrets[0] = known
	l.must(err)
	l.awaitComplaint(before, childCount)

	server, _ := testenv.ReadStat(l.server.Process.Pid)
	l.must(child{Child: testenv.Child{Stat: server}, process: l.server.Process}.suspend())
	defer l.server.Process.Signal(syscall.SIGCONT) //nolint:errcheck // The rest of the test would fail.
	spare := slices.MaxFunc(l.children(), func(a, b testenv.Child) int { return cmp.Compare(a.Started, b.Started) })
	victim, found := hold(spare)
	if !found {
		l.t.Fatal("a child has gone")
	}
	defer victim.release()
	victim.signal(syscall.SIGKILL)
	l.awaitComplaint(before, zombieCount)
}

func (l *load) awaitComplaint(before footprint, resource string) {
	l.t.Helper()
	l.until(func() error {
		if l.compare(before, l.measureChildren(), []string{resource}) == nil {
			return errors.New("no complaint of " + resource)
		}
		return nil
	})
}

// plantLosses stores one of each thing, and then takes it away behind the ledger's back.
func (l *load) plantLosses() {
	for _, name := range []string{
		"a notebook's step", "a notebook's step", "a kernel's cell", "an upload", "an operator's ban",
	} {
		l.must(l.do(name))
	}
	l.must(l.findLosses())

	bannedUser := slices.Collect(maps.Keys(l.ledger.bans))[0]
	l.must(l.command("bans", "lift", fullName(bannedUser)).Run())

	// findLosses added the third step.
	rollBack := "POST /v1/notebooks/" + url.PathEscape(notebookName) + "/rollback?before=3"
	notebook, kernel := l.ledger.notebooks[0], l.ledger.notebooks[1]
	_, err := l.send(l.t.Context(), notebook.user, rollBack+"&user="+notebook.user, nil, anyReply)
	l.must(err)
	_, err = l.send(l.t.Context(), kernel.user, "POST /api/kernels/"+kernel.kernelID+"/restart", nil, anyReply)
	l.must(err)

	blobs, _ := filepath.Glob(filepath.Join(l.storeDir, "blobs", "file-*"))
	l.must(os.Chmod(blobs[0], 0o600))
	l.must(os.Truncate(blobs[0], 3))

	db, err := sql.Open("sqlite", "file:"+filepath.Join(l.storeDir, "mayfly.db")+"?_pragma=busy_timeout(20000)")
	l.must(err)
	_, err = db.ExecContext(l.t.Context(), "DELETE FROM audit WHERE position = (SELECT max(position) FROM audit)")
	l.must(errors.Join(err, db.Close()))

	expectAll(l.t, l.findLosses(), "a ban was lost", "an upload was lost", "an audit record was lost",
		"one of the notebook steps was lost", "one of the kernel cells was lost")
}
