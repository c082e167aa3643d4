package main

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestAServerOutlivesTheReaderOfItsLog(t *testing.T) {
	command := exec.CommandContext(t.Context(), buildCommand(t), "serve", "--listen", "127.0.0.1:0")
	command.Env = append(os.Environ(),
		"MAYFLY_RUNTIME_DIR="+testenv.Runtime(),
		"MAYFLY_STORE_DIR="+t.TempDir(),
		"MAYFLY_LOG_FORMAT=json",
		"DOCKER_HOST="+testenv.NoDocker,
	)
	stderr := must(command.StderrPipe())
	check(command.Start())

	lines := bufio.NewScanner(stderr)
	await := func(start string) (rest string) {
		for lines.Scan() {
			if rest, found := strings.CutPrefix(parse[struct{ Msg string }](lines.Text()).Msg, start); found {
				return rest
			}
		}
		t.Fatalf("the log ended without %q", start)
		return ""
	}
	server := &node{fleet: &fleet{t: t}, url: await("listening on ")}
	server.run("6 * 7")
	await("run")

	check(stderr.Close())
	server.run("6 * 7")
	check(command.Process.Signal(syscall.SIGTERM))
	if err := command.Wait(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}
