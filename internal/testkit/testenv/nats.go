package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// natsVersion is also that of the image in deploy/.
const natsVersion = "v2.15.3"

// natsServer builds the program from its Go module, unless it is there.
func natsServer() (string, error) {
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "mayfly", "tools", "nats-server-"+natsVersion)
	if err := errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return "", err
	}
	lock, program := flock.New(filepath.Join(dir, "lock")), filepath.Join(dir, "nats-server")
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	} else if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	install := exec.CommandContext(context.Background(), "go", "install", "github.com/nats-io/nats-server/v2@"+natsVersion)
	install.Env = append(os.Environ(), "GOBIN="+dir, "CGO_ENABLED=0")
	if said, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building nats-server: %w: %s", err, said)
	}
	return program, nil
}

// NATS is real nats-server processes with JetStream, on loopback.
type NATS struct {
	Servers []*Process
	URLs    []string
	health  []string
}

// URL names all the servers.
func (n *NATS) URL() string { return strings.Join(n.URLs, ",") }

// NewNATS starts one server, or a cluster, and waits until it can be used. The
// arguments are for each server.
func NewNATS(dir string, count int, args ...string) (*NATS, error) {
	program, err := natsServer()
	if err != nil {
		return nil, err
	}
	n, routes := new(NATS), make([]string, count)
	for i := range routes {
		routes[i] = "nats://route:secret@" + Address()
	}
	for i := range count {
		name, clients, monitor := fmt.Sprint("nats-", i), Address(), Address()
		own := []string{"--jetstream", "--name", name, "--store_dir", filepath.Join(dir, name), "--addr", "127.0.0.1", "--port", port(clients), "--http_port", port(monitor)}
		if count > 1 {
			own = append(own, "--cluster_name", "test", "--cluster", routes[i], "--routes", strings.Join(routes, ","))
		}
		server := &Process{Command: append(append([]string{program}, args...), own...), Log: filepath.Join(dir, name+".log")}
		n.Servers, n.URLs, n.health = append(n.Servers, server), append(n.URLs, "nats://"+clients), append(n.health, "http://"+monitor+"/healthz")
		err = errors.Join(err, server.Start())
	}
	if err == nil {
		err = n.Await()
	}
	if err != nil {
		n.Kill()
	}
	return n, err
}

// StartNATS is NewNATS for the length of a test.
func StartNATS(t testing.TB, count int, args ...string) *NATS {
	t.Helper()
	n, err := NewNATS(t.TempDir(), count, args...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Kill)
	return n
}

// Await waits until every server is up, and has caught up with the others.
func (n *NATS) Await() error {
	for i, url := range n.health {
		if !Eventually(func() bool { return Answers(url) }) {
			return fmt.Errorf("nats-server is not healthy:\n%s", n.Servers[i].Said())
		}
	}
	return nil
}

// Kill ends all the servers.
func (n *NATS) Kill() {
	for _, server := range n.Servers {
		server.Kill()
	}
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// Answers reports whether a GET of the URL has the status 200.
func Answers(url string) bool {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get(url)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// Eventually reports whether a condition comes to hold, within far longer than any should take.
func Eventually(holds func() bool) bool {
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
