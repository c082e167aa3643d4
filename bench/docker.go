package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const defaultImage = "mayfly-python"

// hasDocker reports whether the project's Docker is up. If it is not, it prints that something was skipped.
func hasDocker() bool {
	if _, err := os.Stat(strings.TrimPrefix(dockerHost, "unix://")); err != nil {
		paragraph(`SKIPPED: containers, which need "make gvisor-up".`)
		return false
	}
	return true
}

// dockerRun returns the words that one would use, without mayfly, to run a program on the inputs.
func dockerRun(inputs []string, program ...string) []string {
	docker, err := exec.LookPath("docker")
	if err != nil {
		docker = "/var/lib/mayfly-docker/root/usr/bin/docker" // This is where scripts/gvisor.sh unpacks it.
	}
	words := []string{docker, "run", "--rm", "--runtime", "runsc", "--network", "none", "--workdir", "/mnt/data"}
	for _, input := range inputs {
		volume := must(filepath.Abs(input)) + ":/mnt/data/" + filepath.Base(input) + ":ro"
		words = append(words, "--volume", volume)
	}
	words = append(words, defaultImage)
	return append(words, program...)
}

// outputInDocker runs Python code on one input with "docker run", and returns what it printed.
func outputInDocker(code, input string) string {
	return output(dockerRun([]string{input}, "python3", "-c", code)...)
}

// awaitTeardown lets a container's removal finish, so that the next contender does not pay for it.
func awaitTeardown() {
	time.Sleep(500 * time.Millisecond)
}
