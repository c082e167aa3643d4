package mcp

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
)

// So few files cost so little that every run gets them all, and os.listdir finds them.
const fewFiles, fewBytes = 100, 64 << 20

// Files are where the tools' inputs come from and their results go: a [Folder] or [Uploads].
type Files interface {
	// list returns every file that the caller may read. No other is ever opened.
	list(context.Context, Caller) ([]entry, error)
	open(entry) (file mayfly.File, release func(), err error)
	// keep returns where each file went, or an empty string for one that was not kept.
	keep(ctx context.Context, caller Caller, run string, files []mayfly.ResultFile) ([]string, error)
	// about tells a model what becomes of the files that its code writes.
	about() string
}

type entry struct {
	name, id string
	size     int64
	made     bool // by a run, so no later one gets it without asking
}

// A fileError is one that the caller may see as it is.
type fileError struct{ error }

func noSuchFile(name string, entries []entry) error {
	if len(entries) == 0 {
		return fileError{fmt.Errorf("there is no file %.200q, nor any other: none has been given to this server", name)}
	}
	return fileError{fmt.Errorf("there is no file %.200q. There are: %s", name, listed(entries))}
}

func cleanName(name string) string { return strings.TrimPrefix(path.Clean(name), "/mnt/data/") }

func (e entry) is(name string) bool { return e.name == cleanName(name) || e.id != "" && e.id == name }

func (e entry) matches(pattern string) bool {
	clean := cleanName(pattern)
	matched, _ := path.Match(clean, e.name) // a name that is no pattern can still be equal
	return matched || e.is(pattern) || clean == "." || strings.HasPrefix(e.name, clean+"/")
}

var importLine = regexp.MustCompile(`(?m)\b(?:from|import)[ \t].*`)

// inputs opens the files that were asked for, and those that the code seems to want.
// A script comes only if it is wanted, since the screen reads every one.
func (t tools) inputs(ctx context.Context, caller Caller, code string, asked []string) (files []mayfly.File, release func(), err error) {
	entries, err := t.Files.list(ctx, caller)
	if err != nil {
		return nil, nil, err
	}
	limits := t.Config.Limits
	if len(asked) > limits.InputFiles {
		return nil, nil, fileError{fmt.Errorf(`"files" may have %d names (limits.input_files)`, limits.InputFiles)}
	}
	for _, pattern := range asked {
		if !slices.ContainsFunc(entries, func(e entry) bool { return e.matches(pattern) }) {
			return nil, nil, noSuchFile(pattern, entries)
		}
	}
	var size int64
	for _, e := range entries {
		size += e.size
	}
	few := len(entries) <= min(fewFiles, limits.InputFiles) && size <= min(fewBytes, limits.InputBytes)
	imported := strings.FieldsFunc(strings.Join(importLine.FindAllString(code, -1), " "), func(r rune) bool { return strings.ContainsRune(" \t\r,.;()", r) })
	wanted := func(e entry) bool {
		if slices.ContainsFunc(asked, e.matches) || strings.Contains(code, e.name) {
			return true
		} else if module, script := strings.CutSuffix(e.name, ".py"); script {
			module, _, _ = strings.Cut(module, "/")
			return !e.made && slices.Contains(imported, module)
		}
		return !e.made && (few || strings.Contains(code, path.Base(e.name)))
	}
	var releases []func()
	release = func() {
		for _, release := range releases {
			release()
		}
	}
	for _, e := range entries {
		if !wanted(e) || len(files) > limits.InputFiles { // one too many is enough for the sandbox to say so
			continue
		}
		file, done, err := t.Files.open(e)
		if err != nil {
			release()
			return nil, nil, err
		}
		files, releases = append(files, file), append(releases, done)
	}
	return files, release, nil
}

// Uploads are the caller's files on a server.
type Uploads struct{ Intake *uploads.Intake }

// resultsFolder keeps what a run wrote from standing in for an upload of the same name.
const resultsFolder = "results/"

// list has the newest upload of each name, newest first.
func (u Uploads) list(ctx context.Context, caller Caller) (entries []entry, err error) {
	all, err := uploads.List(ctx, u.Intake.Store, caller.User)
	seen := map[string]bool{}
	for _, upload := range slices.Backward(all) {
		if !seen[upload.Name] {
			entries = append(entries, entry{upload.Name, upload.ID, upload.Size, strings.HasPrefix(upload.Name, resultsFolder)})
		}
		seen[upload.Name] = true
	}
	return entries, err
}

func (Uploads) open(e entry) (mayfly.File, func(), error) {
	return mayfly.File{Name: e.name, ID: e.id}, func() {}, nil
}

func (u Uploads) keep(ctx context.Context, caller Caller, run string, files []mayfly.ResultFile) ([]string, error) {
	ids := make([]string, len(files))
	for i, file := range files[:min(len(files), maxListed)] {
		upload, err := u.Intake.Add(ctx, caller.Account, caller.User, resultsFolder+run+"/"+file.Name, file.Size, bytes.NewReader(file.Data))
		if err != nil {
			return ids, fmt.Errorf("%q and the files after it were not kept: %w", file.Name, err)
		}
		ids[i] = upload.ID
	}
	if len(files) > maxListed {
		return ids, fileError{fmt.Errorf("only the first %d files were kept: put more in a zip file", maxListed)}
	}
	return ids, nil
}

func (Uploads) about() string {
	return "A file written there is kept for the user to download, and a later call can open it as " + resultsFolder + "ID/NAME, with this call's id."
}
