package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

// natsVersion is also that of the image in deploy/.
const natsVersion = "v2.15.3"

// natsServer builds the program from its Go module, unless it is there.
func natsServer() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "mayfly", "tools", "nats-server-"+natsVersion)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	defer lock.Close()
	if err := lock.Lock(); err != nil {
		return "", err
	}

	program := filepath.Join(dir, "nats-server")
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	const module = "github.com/nats-io/nats-server/v2@" + natsVersion
	install := exec.CommandContext(context.Background(), "go", "install", module)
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
	routes := make([]string, count)
	for i := range routes {
		routes[i] = "nats://route:secret@" + Address()
	}

	n := new(NATS)
	for i := range count {
		name := fmt.Sprint("nats-", i)
		clients := Address()
		monitor := Address()
		command := append([]string{program}, args...)
		command = append(command, "--jetstream", "--name", name, "--store_dir", filepath.Join(dir, name))
		command = append(command, "--addr", "127.0.0.1", "--port", port(clients), "--http_port", port(monitor))
		if count > 1 {
			command = append(command, "--cluster_name", "test", "--cluster", routes[i])
			command = append(command, "--routes", strings.Join(routes, ","))
		}

		server := &Process{Command: command, Log: filepath.Join(dir, name+".log")}
		n.Servers = append(n.Servers, server)
		n.URLs = append(n.URLs, "nats://"+clients)
		n.health = append(n.health, "http://"+monitor+"/healthz")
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
