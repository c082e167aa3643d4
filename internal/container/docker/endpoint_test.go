package docker

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docker/docker/client"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, content, 0o600))
}

// isolate hides this user's own Docker settings, and returns the folder that stands for them.
func isolate(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY"} {
		t.Setenv(name, "")
	}
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	return dir
}

// namedDaemon returns a server that answers as a daemon of that name, once it is started.
func namedDaemon(t *testing.T, name string) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"Name": name})
	}))
	t.Cleanup(server.Close)
	return server
}

func hostOf(server *httptest.Server) string { return "tcp://" + server.Listener.Addr().String() }

func startDaemon(t *testing.T, name string) (host string) {
	server := namedDaemon(t, name)
	server.Start()
	return hostOf(server)
}

// storeContext returns the folder for the context's certificates.
func storeContext(t *testing.T, configDir, name, host string) string {
	t.Helper()
	folder := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	meta := fmt.Appendf(nil, `{"Name":%q,"Endpoints":{"docker":{"Host":%q,"SkipTLSVerify":false}}}`, name, host)
	writeFile(t, filepath.Join(configDir, "contexts/meta", folder, "meta.json"), meta)
	return filepath.Join(configDir, "contexts/tls", folder, "docker")
}

// chosenHost returns the address that Connect would use, without connecting.
func chosenHost(t *testing.T, host string) (string, error) {
	t.Helper()
	endpoint, err := findEndpoint(host)
	if err != nil {
		return "", err
	}
	connection, err := client.NewClientWithOpts(endpoint.options...)
	check(t, err)
	return connection.DaemonHost(), connection.Close()
}

// connectTo connects as Connect does with no host, having made sure that this leads to the test's own server.
func connectTo(t *testing.T, host string) (*Daemon, error) {
	t.Helper()
	if chosen, err := chosenHost(t, ""); chosen != host {
		t.Fatalf("chose %q, want %q: %v", chosen, host, err)
	}
	daemon, err := Connect(t.Context(), "")
	if err == nil {
		t.Cleanup(func() { _ = daemon.Close() })
	}
	return daemon, err
}

func TestTheDaemonIsChosenAsTheDockerCommandDoes(t *testing.T) {
	dir := isolate(t)
	storeContext(t, dir, "used", "unix:///nonexistent/used")
	storeContext(t, dir, "named", "unix:///nonexistent/named")
	expect := func(host, want string) {
		t.Helper()
		if got, err := chosenHost(t, host); got != want {
			t.Errorf("chose %q, want %q: %v", got, want, err)
		}
	}

	expect("", client.DefaultDockerHost)
	writeFile(t, filepath.Join(dir, "config.json"), []byte(`{"auths": {}, "currentContext": "used"}`))
	expect("", "unix:///nonexistent/used")
	t.Setenv("DOCKER_CONTEXT", "default")
	expect("", client.DefaultDockerHost)
	t.Setenv("DOCKER_CONTEXT", "named")
	expect("", "unix:///nonexistent/named")
	t.Setenv("DOCKER_HOST", "unix:///nonexistent/variable")
	expect("", "unix:///nonexistent/variable")
	expect("unix:///nonexistent/setting", "unix:///nonexistent/setting")
}

func TestAContextThatTheDockerCommandMadeIsUsed(t *testing.T) {
	if _, err := exec.LookPath("docker"); err != nil {
		t.Skipf("SKIPPED: %v", err)
	}
	isolate(t)
	host := startDaemon(t, "colima")
	for _, args := range [][]string{
		{"context", "create", "mine", "--docker", "host=" + host},
		{"context", "use", "mine"},
	} {
		if output, err := exec.CommandContext(t.Context(), "docker", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	daemon, err := connectTo(t, host)
	if err != nil || daemon.About.Name != "colima" {
		t.Errorf("got %+v, %v", daemon, err)
	}
}

func TestAContextsCertificatesAreUsed(t *testing.T) {
	server := namedDaemon(t, "remote")
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	certificates := storeContext(t, isolate(t), "remote", hostOf(server))
	t.Setenv("DOCKER_CONTEXT", "remote")

	// The server's own certificate serves as the client's, and as the authority.
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	check(t, err)
	writeFile(t, filepath.Join(certificates, "cert.pem"), certificate)
	keyFile := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	writeFile(t, filepath.Join(certificates, "key.pem"), keyFile)
	if _, err := connectTo(t, hostOf(server)); err == nil {
		t.Error("a server that no authority vouches for was accepted")
	}

	writeFile(t, filepath.Join(certificates, "ca.pem"), certificate)
	daemon, err := connectTo(t, hostOf(server))
	if err != nil || daemon.About.Name != "remote" {
		t.Errorf("got %+v, %v", daemon, err)
	}
}

func TestABadContextIsAnErrorAndNotAnotherDaemon(t *testing.T) {
	dir := isolate(t)
	storeContext(t, dir, "ssh", "ssh://nonexistent.invalid")
	storeContext(t, dir, "empty", "")
	for config, want := range map[string]string{
		`{"currentContext": "gone"}`:  `context "gone" cannot be used: there is none of that name`,
		`{"currentContext": "ssh"}`:   "does not speak SSH",
		`{"currentContext": "empty"}`: "names no Docker engine",
		`{"currentContext": `:         "config.json: unexpected end",
	} {
		writeFile(t, filepath.Join(dir, "config.json"), []byte(config))
		if host, err := chosenHost(t, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: chose %q, %v", config, host, err)
		}
	}
}

func TestAContextWhoseDaemonIsDownIsNamed(t *testing.T) {
	dir := isolate(t)
	host := "unix://" + filepath.Join(dir, "none")
	storeContext(t, dir, "stopped", host)
	t.Setenv("DOCKER_CONTEXT", "stopped")
	if _, err := connectTo(t, host); err == nil || !strings.Contains(err.Error(), `the Docker context "stopped"`) {
		t.Errorf("got %v", err)
	}
}
