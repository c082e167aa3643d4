package pipeline

import (
	"context"
	"encoding/json"
	"io"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
)

const (
	maxEnvironmentBytes = 128 << 10

	// The data of tables and charts may take one part in this many of limits.display_bytes, so that it leaves room for
	// the pictures.
	dataFormsShare = 4
)

// A Workspace is the surroundings in which code starts.
type Workspace struct {
	Env         map[string]string
	Folder      string
	Home        bool
	SharedFiles string
}

func validateWorkspace(request Request) error {
	w := request.Workspace
	if w.SharedFiles != "" {
		if request.Notebook == "" || request.Notebook == w.SharedFiles {
			return Invalid("a run with shared files needs a notebook of its own, besides the one that has them")
		}
		if err := names.Check("a notebook", w.SharedFiles); err != nil {
			return Invalid("%v", err)
		}
	}
	if w.Folder != "" {
		if _, err := CleanName(w.Folder); err != nil {
			return err
		}
	}
	return CheckEnv(w.Env)
}

// CheckEnv refuses variables that no process could have.
func CheckEnv(env map[string]string) error {
	size := 0
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") || !utf8.ValidString(name) {
			return Invalid("%.100q cannot be the name of an environment variable", name)
		}
		if strings.Contains(value, "\x00") || !utf8.ValidString(value) {
			return Invalid("the value of the environment variable %.100q has a NUL, or is not UTF-8 text", name)
		}
		size += len(name) + len(value)
	}
	if size > maxEnvironmentBytes {
		return Invalid("the environment variables have %d bytes, and may have %d", size, maxEnvironmentBytes)
	}
	return nil
}

// addWorkspaceOptions adds what _run/workspace.py reads. A request that asks for none of it gets no option.
func addWorkspaceOptions(options map[string]string, r *run) {
	w := r.request.Workspace
	if w.Home {
		options[engines.HomeOption] = ""
	}
	if w.Folder != "" || len(w.Env) > 0 {
		text, _ := json.Marshal([]any{w.Env, w.Folder}) // strings always have a JSON form
		options["workspace"] = string(text)
	}
	if r.request.DataForms {
		options["data_forms"] = strconv.FormatInt(r.limits.DisplayBytes/dataFormsShare, 10)
	}
}

// shareFiles is for a step that has its turn, so that it sees the files which the steps before it wrote.
func shareFiles(ctx context.Context, request Request, turn *notebook.Step) error {
	if request.Workspace.SharedFiles == "" {
		return nil
	}
	return turn.ShareFiles(ctx, request.User, request.Workspace.SharedFiles)
}

// WriteFiles puts files in a notebook, as if a run had been given them.
func (p *Pipeline) WriteFiles(ctx context.Context, user, name string, inputs []engines.Input) error {
	contents := map[string]io.ReaderAt{}
	added := make([]notebook.Content, len(inputs))
	for i, input := range inputs {
		clean, err := CleanName(input.Name)
		if err != nil {
			return err
		}
		if input.Size > p.Limits.InputBytes {
			return overLimit(quoted(clean), "limits.input_bytes", p.Limits.InputBytes)
		}
		hash, err := p.digests.Of(input)
		if err != nil {
			return err
		}
		contents[hash] = input.Content
		added[i] = notebook.Content{Name: clean, File: notebook.File{Hash: hash, Size: input.Size}}
	}

	put := func(tree notebook.Tree) error {
		for _, file := range added {
			if err := tree.Put(file.Name, file.File); err != nil {
				return err
			}
		}
		return nil
	}
	return p.EditFiles(ctx, user, name, notebook.Edit{Change: put, Contents: contents})
}

// EditFiles changes a notebook's files, unless that would leave one that no run could be given.
func (p *Pipeline) EditFiles(ctx context.Context, user, name string, edit notebook.Edit) error {
	if err := names.Check("a user", user); err != nil {
		return Invalid("%v", err)
	}
	if err := names.Check("a notebook", name); err != nil {
		return Invalid("%v", err)
	}
	change := edit.Change
	edit.Change = func(tree notebook.Tree) error {
		if err := change(tree); err != nil {
			return err
		}
		return p.checkTree(tree)
	}
	return NotebookError(p.Notebooks.EditFiles(ctx, user, name, edit))
}

func (p *Pipeline) checkTree(tree notebook.Tree) error {
	for name := range tree.Folders {
		if _, err := CleanName(name); err != nil {
			return err
		}
	}
	for name, file := range tree.Files {
		if _, err := CleanName(name); err != nil {
			return err
		}
		if path.Ext(name) == ".py" && !file.Written && file.Size > p.Limits.Code {
			return overLimit(quoted(name), "limits.code", p.Limits.Code)
		}
	}
	return nil
}
