//go:build conformance && science

package conformance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
)

// A cellOutcome is what one cell did.
type cellOutcome struct {
	Stdout string
	Value  string
	Error  string // its type
}

// kernels runs conversations on a real ipykernel, by way of testdata/kernel.py.
type kernels struct {
	dir      string
	command  *exec.Cmd // nil until it is needed
	requests io.WriteCloser
	answers  *bufio.Reader
}

func newKernels(t *testing.T) *kernels {
	k := &kernels{dir: filepath.Join(*pythonDir, "ipykernel")}
	t.Cleanup(func() {
		if k.command != nil {
			_ = k.requests.Close()
			_ = k.command.Wait() // A conversation has reported any failure.
		}
	})
	return k
}

func (k *kernels) start() {
	python := filepath.Join(*pythonDir, "bin", "python3.13")
	k.command = exec.Command(python, "-Wignore:This process", "testdata/kernel.py") //nolint:noctx // stdin ends it
	runner := must(filepath.Abs("../assets/runner"))
	k.command.Env = append(os.Environ(),
		"PYTHONPATH="+k.dir+":"+runner, "PYTHONDONTWRITEBYTECODE=1",
		"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "LOKY_MAX_CPU_COUNT=1", "TZ=UTC",
		"NPY_DISABLE_CPU_FEATURES="+vectorExtensions)
	k.command.Stderr = os.Stderr
	k.requests = must(k.command.StdinPipe())
	k.answers = bufio.NewReader(must(k.command.StdoutPipe()))
	check(k.command.Start())
}

// vectorExtensions are off in a container too, since with them numpy's sorts put ties in another order.
const vectorExtensions = "AVX2 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR"

// run returns what each cell did, up to one that took too long. The answers are kept beside the kernel's packages,
// and go when those are installed anew.
func (k *kernels) run(t *testing.T, cells *batch) []cellOutcome {
	key := digest.Text(readFile("testdata/kernel.py") + toJSON(cells.programs) + toJSON(cells.files))
	kept := filepath.Join(k.dir, "answer-"+key+".json")
	answer, err := os.ReadFile(kept)
	if err != nil {
		answer = k.ask(t, cells)
		check(os.WriteFile(kept, answer, 0o600))
	}
	var outcomes []cellOutcome
	check(json.Unmarshal(answer, &outcomes))
	return outcomes
}

func (k *kernels) ask(t *testing.T, cells *batch) []byte {
	folder := t.TempDir()
	for _, file := range cells.files {
		path := filepath.Join(folder, file.Name)
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, must(os.ReadFile(file.Path)), 0o600))
	}

	if k.command == nil {
		k.start()
	}
	must(fmt.Fprintln(k.requests, toJSON(map[string]any{"folder": folder, "cells": cells.programs})))
	answer, err := k.answers.ReadBytes('\n')
	if err != nil {
		t.Fatalf("the kernel gave no answer: %v", err)
	}
	return answer
}
