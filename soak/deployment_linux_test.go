//go:build soak

package soak

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

const (
	// waitLimit bounds every wait, so that the soak ends by itself. It measures nothing.
	waitLimit = 90 * time.Second

	poolSize    = 2
	outputLimit = 64 << 10
)

var settings = []string{
	// Floods run into these limits. They are low so that there is time for many.
	"MAYFLY_LIMITS_MEMORY=256MiB",
	"MAYFLY_LIMITS_WRITTEN_BYTES=8MiB",
	"MAYFLY_LIMITS_WRITTEN_FILES=100",
	fmt.Sprint("MAYFLY_LIMITS_OUTPUT=", outputLimit),
	fmt.Sprint("MAYFLY_LIMITS_VALUE=", outputLimit),
	// This cache has to be full before memory is first measured.
	"MAYFLY_TABLES_CACHE=64KiB",
	"MAYFLY_UPLOADS_QUOTA_FILES=1000000",
	"MAYFLY_WASM_ISOLATION=process",
	// Children are replaced often, so that every fault meets some that are on their way in or out.
	"MAYFLY_WASM_CHILD_RUNS=200",
	// A run whose client hung up before it had the ID lasts this long, and is then kept for as long again.
	"MAYFLY_TOOLS_WAITING=10s",
	// There are fewer workers than clients, so some clients wait on any machine.
	"MAYFLY_SERVE_WORKERS=4",
	"MAYFLY_SERVE_LISTEN=127.0.0.1:0",
	fmt.Sprint("MAYFLY_GVISOR_POOL=", poolSize),
}

// A deployment is one installation: its folders, and the server that is running on them.
type deployment struct {
	t          *testing.T
	runtimeDir string
	storeDir   string
	dockerHost string   // It is testenv.NoDocker if there is none.
	env        []string // These override the settings.
	runtimes   []string
	secrets    []string // These are the keys', once a server has been started.
	client     *http.Client
	// steps is how many steps of notebooks and kernels the server has kept since it was first measured.
	steps int

	server *exec.Cmd
	exited chan struct{}
	// url is nil while no server is running. Clients read it while the test restarts the server.
	url atomic.Pointer[string]

	logMutex sync.Mutex
	log      strings.Builder
}

// newDeployment makes one with its own copy of the runtime and its caches. It starts no server.
func newDeployment(t *testing.T, dockerHost string) *deployment {
	d := &deployment{
		t:          t,
		runtimeDir: t.TempDir(),
		storeDir:   t.TempDir(),
		dockerHost: dockerHost,
		runtimes:   []string{baseRuntime},
		client:     &http.Client{Timeout: waitLimit, Transport: &http.Transport{MaxIdleConnsPerHost: 64}},
	}
	d.must(os.CopyFS(d.runtimeDir, os.DirFS(runtimeTemplate)))
	t.Cleanup(func() {
		if d.server != nil {
			d.stop()
		}
		if t.Failed() {
			text := d.logged()
			t.Logf("the end of the server's log:\n%s", text[max(0, len(text)-3000):])
		}
	})
	return d
}

func (d *deployment) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// until waits for a check to pass, and fails the test with its error if it never does.
func (d *deployment) until(check func() error) {
	d.t.Helper()
	d.must(retry(waitLimit, check))
}

// retry makes a check at least once, and again until it passes or the time is up.
func retry(within time.Duration, check func() error) error {
	deadline := time.Now().Add(within)
	for {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func (d *deployment) hasDocker() bool {
	return d.dockerHost != testenv.NoDocker
}

// command has none of this process's environment, which could name another Docker or collector.
func (d *deployment) command(args ...string) *exec.Cmd {
	own := []string{
		"MAYFLY_RUNTIME_DIR=" + d.runtimeDir,
		"MAYFLY_STORE_DIR=" + d.storeDir,
		"MAYFLY_GVISOR_HOST=" + d.dockerHost,
	}
	command := exec.CommandContext(context.Background(), binary, args...)
	command.Env = slices.Concat(own, settings, d.env)
	return command
}

// tryStart returns once a new server listens, or has exited.
func (d *deployment) tryStart() error {
	server := d.command("serve")
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	stderr, err := server.StderrPipe()
	if err != nil {
		return err
	}

	exited := make(chan struct{})
	listening := make(chan string, 1)
	var lastLine string
	go func() {
		defer close(exited)
		runtime.LockOSThread() // Pdeathsig kills the server when the thread that started it ends.
		if err := server.Start(); err != nil {
			lastLine = err.Error()
			return
		}
		lastLine = d.followLog(stderr, listening)
		_ = server.Wait() // ProcessState says how it ended.
	}()

	select {
	case url := <-listening:
		d.server = server
		d.exited = exited
		d.url.Store(&url)
		return nil
	case <-exited:
		return fmt.Errorf("%v: %s", server.ProcessState, lastLine)
	case <-time.After(2 * waitLimit):
		return errors.Join(errors.New("the server did not start"), server.Process.Kill())
	}
}

// followLog keeps a server's log until it ends, and returns its last line. It sends the URL that the log announces.
func (d *deployment) followLog(stderr io.Reader, listening chan<- string) string {
	var line string
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		line = lines.Text()
		if isRoutine(line) {
			continue
		}
		d.logMutex.Lock()
		d.log.WriteString(line + "\n")
		d.logMutex.Unlock()
		if _, url, found := strings.Cut(line, "listening on "); found {
			listening <- url
		}
	}
	return line
}

// isRoutine is true of a request's own line, unless it is about a fault of the host. There are too many to keep.
func isRoutine(line string) bool {
	return strings.Contains(line, " route=") && !strings.Contains(line, " cause=")
}

// logged returns what all of the deployment's servers have logged.
func (d *deployment) logged() string {
	d.logMutex.Lock()
	defer d.logMutex.Unlock()
	return d.log.String()
}

func (d *deployment) start() {
	d.t.Helper()
	for key := len(d.secrets); key < keyCount; key++ {
		d.secrets = append(d.secrets, d.createKey(keyUser(key)))
	}
	d.must(d.tryStart())
}

// signal sends one to the server, and returns how the server then ended. Its children must end with it.
func (d *deployment) signal(signal syscall.Signal) *os.ProcessState {
	children := d.holdChildren()
	server := d.server
	d.server = nil
	d.url.Store(nil) // Its port may soon be someone else's.

	_ = server.Process.Signal(signal) // It may have ended by itself.
	killer := time.AfterFunc(waitLimit, func() { _ = server.Process.Kill() })
	defer killer.Stop()
	d.awaitEnd(children)
	<-d.exited
	return server.ProcessState
}

func (d *deployment) stop() {
	d.client.CloseIdleConnections() // The server would wait a while for those that were never used.
	if ended := d.signal(syscall.SIGTERM); !ended.Success() {
		d.t.Errorf("after SIGTERM, the server ended with %v", ended)
	}
}

type auditRecord struct {
	ID     string
	User   string
	Status string
}

// readAuditTrail visits what "mayfly audit" lists with the flags. A long trail is too much text to hold.
func (d *deployment) readAuditTrail(visit func(auditRecord), flags ...string) {
	d.t.Helper()
	command := d.command(append([]string{"audit", "--json"}, flags...)...)
	output, err := command.StdoutPipe()
	d.must(err)
	d.must(command.Start())
	defer output.Close()

	decoder := json.NewDecoder(output)
	for decoder.More() {
		var record auditRecord
		d.must(decoder.Decode(&record))
		visit(record)
	}
	if err := command.Wait(); err != nil {
		d.t.Fatalf("mayfly audit %s: %v", flags, err)
	}
}
