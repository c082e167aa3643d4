package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

const pandasJob = "import pandas as pd; print(pd.read_csv('sales.csv').groupby('region').units.sum().to_dict())"

// hasDocker says so if there is none.
func hasDocker() bool {
	_, err := os.Stat(strings.TrimPrefix(dockerHost, "unix://"))
	if err != nil {
		fmt.Println("\nSKIPPED: it needs \"make gvisor-up\".")
	}
	return err == nil
}

// dockerRun is the command that one would use without mayfly.
func dockerRun(code string, inputs ...string) []string {
	program, err := exec.LookPath("docker")
	if err != nil {
		program = "/var/lib/mayfly-docker/root/usr/bin/docker"
	}
	command := []string{program, "run", "--rm", "--runtime", "runsc", "--network", "none", "--workdir", "/mnt/data"}
	for _, input := range inputs {
		command = append(command, "--volume", must(filepath.Abs(input))+":/mnt/data/"+filepath.Base(input)+":ro")
	}
	return append(command, "mayfly-python", "python3", "-c", code)
}

func container() {
	if !hasDocker() {
		return
	}
	const input = "examples/sales.csv"
	request := mayfly.Request{Code: pandasJob, Files: []mayfly.File{{Path: input}}, Engine: mayfly.EngineGVisor}
	want := output(dockerRun(pandasJob, input)...)
	config := mayfly.DefaultConfig()
	config.GVisor.Pool = 0
	cold := open(config)
	defer cold.Close()
	settle := func() { time.Sleep(500 * time.Millisecond) } // or the next would pay for this one's teardown
	s := inTurns(7, 1,
		func() { output(dockerRun(pandasJob, input)...) },
		func() {
			same(output("bin/mayfly", "run", "--engine", "gvisor", "--file", input, "-c", pandasJob), want)
		},
		func() { same(succeed(cold, request).Stdout, want) }, settle)

	pooled := open(mayfly.DefaultConfig())
	defer pooled.Close()
	pooled.Engines(ctx)
	var ready sample
	for range 7 {
		time.Sleep(3 * time.Second)
		ready = append(ready, inTurns(1, 1, func() { same(succeed(pooled, request).Stdout, want) })[0]...)
	}
	slices.Sort(ready)
	inTurns(1, config.GVisor.Pool+2, func() { succeed(pooled, request) })
	dry := inTurns(1, 12, func() { succeed(pooled, request) })[0]

	header("A small pandas job", "Time", "Faster by")
	for _, r := range []struct {
		name string
		time time.Duration
	}{
		{"`docker run --runtime runsc`", s[0].median()}, {"`mayfly run`, as a whole process", s[1].median()}, {"library, with no pool", s[2].median()},
		{"library, from the pool", ready.median()}, {"library, back to back with the pool dry (mean)", dry.mean()},
	} {
		row(r.name, ms(r.time), ratio(s[0].median(), r.time))
	}
}
