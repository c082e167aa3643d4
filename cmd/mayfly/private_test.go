package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// privateCommand returns a private server that has not been started, and its folder.
func privateCommand(t *testing.T) (*exec.Cmd, string) {
	t.Helper()
	// A test's own folder can have a longer path than a socket may.
	parent, err := os.MkdirTemp("/tmp", "mayfly-test-") //nolint:usetesting
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(parent) })

	folder := filepath.Join(parent, "private")
	server := exec.CommandContext(t.Context(), "mayfly", "serve", "--private", folder)
	server.Env = append(os.Environ(), "MAYFLY_RUNTIME_DIR="+testenv.Runtime(), "MAYFLY_GVISOR_HOST="+testenv.NoDocker)
	return server, folder
}

func runOnSocket(t *testing.T, socket, body string) string {
	t.Helper()
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	client := http.Client{Transport: &http.Transport{DialContext: dial}}
	reply, err := client.Post("http://localhost/v1/run", "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAPrivateServerIsItsUsersAloneAndEndsWithItsParent(t *testing.T) {
	server, folder := privateCommand(t)
	lifeline, stdinErr := server.StdinPipe()
	stdout, stdoutErr := server.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, server.Start()); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		t.Fatalf("it said %q, %v", line, err)
	}

	if info, err := os.Stat(folder); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
	if reply := runOnSocket(t, filepath.Join(folder, "socket"), `{"code": "6 * 7"}`); !strings.Contains(reply, `"42"`) {
		t.Errorf("the reply is %s", reply)
	}

	if err := errors.Join(lifeline.Close(), server.Wait()); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is left: %v", err)
	}
}

func TestAPrivateServerTakesNoFolderThatExists(t *testing.T) {
	server, folder := privateCommand(t)
	kept := filepath.Join(folder, "kept")
	if err := os.MkdirAll(kept, 0o755); err != nil {
		t.Fatal(err)
	}
	said, _ := server.CombinedOutput()
	if server.ProcessState.ExitCode() != exitUsage || !strings.Contains(string(said), "file exists") {
		t.Errorf("%v: %s", server.ProcessState, said)
	}
	if _, err := os.Stat(kept); err != nil {
		t.Error(err)
	}
}
