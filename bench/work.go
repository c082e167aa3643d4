package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const peerLimit = 30 * time.Second

// A program is a task with a name, and what native Python prints for it.
type program struct {
	task
	name, want string
}

func newProgram(name, code, folder string) program {
	t := task{code, folder, peerLimit}
	return program{t, name, string(must(nativeCommand(ctx, t).Output()))}
}

func programs(pattern, folder string) (all []program) {
	for _, path := range must(filepath.Glob(pattern)) {
		all = append(all, newProgram(strings.TrimSuffix(filepath.Base(path), ".py"), string(must(os.ReadFile(path))), folder))
	}
	return all
}

// humanEval gives each problem's own solution, with its tests.
func humanEval() (all []program) {
	paths := must(filepath.Glob(filepath.Join(*corpora, "humaneval/*.jsonl*")))
	if len(paths) == 0 {
		fmt.Println("\nSKIPPED: HumanEval, which needs CORPORA=DIR, with humaneval/HumanEval.jsonl.gz in it.")
		return nil
	}
	file := must(os.Open(paths[0]))
	defer file.Close()
	var lines io.Reader = file
	if strings.HasSuffix(paths[0], ".gz") {
		lines = must(gzip.NewReader(file))
	}
	for in := json.NewDecoder(lines); in.More(); {
		var p map[string]string
		must(0, in.Decode(&p))
		all = append(all, newProgram(p["task_id"], p["prompt"]+p["canonical_solution"]+"\n"+p["test"]+"\ncheck("+p["entry_point"]+")", ""))
	}
	return all
}
