package docker

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/docker/client"
	"github.com/docker/go-connections/tlsconfig"
)

// defaultContext is the context that is not stored: it stands for DOCKER_HOST and its default.
const defaultContext = "default"

// An endpoint says how to reach a daemon.
type endpoint struct {
	options     []client.Opt
	contextName string // empty unless it comes from a Docker context
}

// findEndpoint chooses a daemon in the order that the docker command does: the given host,
// DOCKER_HOST, DOCKER_CONTEXT, the context of "docker context use", and the default socket.
// A context that cannot be used is an error, so that code never goes to another daemon instead.
func findEndpoint(host string) (endpoint, error) {
	if host != "" {
		return endpoint{options: []client.Opt{client.FromEnv, client.WithHost(host)}}, nil
	}
	name, err := currentContext()
	if err != nil {
		return endpoint{}, err
	}
	if name == "" || name == defaultContext {
		return endpoint{options: []client.Opt{client.FromEnv}}, nil
	}
	options, err := contextOptions(name)
	if err != nil {
		return endpoint{}, fmt.Errorf("the Docker context %q cannot be used: %w", name, err)
	}
	return endpoint{options: options, contextName: name}, nil
}

// configDir returns the docker command's folder, or "" if this user has none.
func configDir() string {
	if dir := os.Getenv("DOCKER_CONFIG"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".docker")
}

// currentContext returns the name of the context in force, or "" if none was chosen.
func currentContext() (string, error) {
	if os.Getenv(client.EnvOverrideHost) != "" {
		return defaultContext, nil
	}
	if name := os.Getenv("DOCKER_CONTEXT"); name != "" {
		return name, nil
	}
	dir := configDir()
	if dir == "" {
		return "", nil
	}

	// A service's user often may not look into the home folder, and then has chosen nothing.
	path := filepath.Join(dir, "config.json")
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return "", nil //nolint:nilerr // See above.
	}
	var config struct{ CurrentContext string }
	if err := readJSON(path, &config); err != nil {
		return "", fmt.Errorf("finding the current Docker context: %w; repair the file, or set DOCKER_HOST", err)
	}
	return config.CurrentContext, nil
}

// contextOptions reads a context as "docker context create" stores it.
func contextOptions(name string) ([]client.Opt, error) {
	contexts := filepath.Join(configDir(), "contexts")
	folder := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))

	var stored struct {
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	err := readJSON(filepath.Join(contexts, "meta", folder, "meta.json"), &stored)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New(`there is none of that name: see "docker context ls"`)
	}
	if err != nil {
		return nil, err
	}
	daemon := stored.Endpoints.Docker
	if daemon.Host == "" {
		return nil, errors.New("it names no Docker engine")
	}
	if strings.HasPrefix(daemon.Host, "ssh://") {
		return nil, errors.New(`mayfly does not speak SSH: forward the socket with "ssh -L", and set gvisor.host`)
	}

	var options []client.Opt
	if strings.HasPrefix(daemon.Host, "tcp://") {
		options, err = tlsOptions(filepath.Join(contexts, "tls", folder, "docker"), daemon.SkipTLSVerify)
		if err != nil {
			return nil, err
		}
	}
	return append(options, client.WithHost(daemon.Host), client.WithVersionFromEnv()), nil
}

// tlsOptions returns the options for a context's certificates, or none if it does not use TLS.
func tlsOptions(dir string, skipVerify bool) ([]client.Opt, error) {
	pathIfStored := func(name string) string {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return ""
		}
		return path
	}
	files := tlsconfig.Options{
		CAFile:             pathIfStored("ca.pem"),
		CertFile:           pathIfStored("cert.pem"),
		KeyFile:            pathIfStored("key.pem"),
		InsecureSkipVerify: skipVerify,
		ExclusiveRootPools: true,
	}
	if files.CAFile == "" && files.CertFile == "" && !skipVerify {
		return nil, nil
	}
	config, err := tlsconfig.Client(files)
	if err != nil {
		return nil, err
	}
	httpClient := &http.Client{
		Transport:     &http.Transport{TLSClientConfig: config},
		CheckRedirect: client.CheckRedirect,
	}
	return []client.Opt{client.WithHTTPClient(httpClient)}, nil
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
