package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// programLimit is the time limit of a program that should finish.
const programLimit = 30 * time.Second

// A program is a task with a name, and what native Python prints for it.
type program struct {
	task
	name string
	want string
}

func newProgram(name, code, folder string) program {
	t := task{Code: code, Folder: folder, Limit: programLimit}
	want := must(nativeCommand(ctx, t).Output())
	return program{task: t, name: name, want: string(want)}
}

func programName(path string) string {
	return strings.TrimSuffix(filepath.Base(path), ".py")
}

// readPrograms returns those in the files that match. The folder holds their inputs.
func readPrograms(pattern, folder string) []program {
	var all []program
	for _, path := range must(filepath.Glob(pattern)) {
		all = append(all, newProgram(programName(path), readFile(path), folder))
	}
	return all
}

// humanEval returns each problem's own solution with its tests, or nil if the corpus is not there.
func humanEval() []program {
	paths := must(filepath.Glob(filepath.Join(*corpora, "humaneval/*.jsonl*")))
	if len(paths) == 0 {
		paragraph("SKIPPED: HumanEval, which needs CORPORA=DIR, with humaneval/HumanEval.jsonl.gz in it.")
		return nil
	}
	file := must(os.Open(paths[0]))
	defer file.Close()
	var lines io.Reader = file
	if strings.HasSuffix(paths[0], ".gz") {
		lines = must(gzip.NewReader(file))
	}

	var all []program
	decoder := json.NewDecoder(lines)
	for decoder.More() {
		var problem struct {
			ID       string `json:"task_id"`
			Prompt   string `json:"prompt"`
			Solution string `json:"canonical_solution"`
			Test     string `json:"test"`
			Entry    string `json:"entry_point"`
		}
		check(decoder.Decode(&problem))
		code := problem.Prompt + problem.Solution + "\n" + problem.Test + "\ncheck(" + problem.Entry + ")"
		all = append(all, newProgram(problem.ID, code, ""))
	}
	return all
}
