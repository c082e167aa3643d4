package mcp

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
)

// So few files cost so little that every run gets them all, and os.listdir finds them.
const (
	fewFiles = 100
	fewBytes = 64 << 20
)

// chooseInputs returns the files that were asked for, and those that the code seems to want.
func (s *Session) chooseInputs(ctx context.Context, code string, asked []string) ([]entry, error) {
	limits := s.Config.Limits
	if len(asked) > limits.InputFiles {
		return nil, callerError{fmt.Errorf(`"files" may have %d names (limits.input_files)`, limits.InputFiles)}
	}
	entries, err := s.Files.list(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.checkAsked(ctx, asked, entries); err != nil {
		return nil, err
	}

	wishes := wishes{code: composed(code), asked: asked, imported: importedWords(code), all: areFew(entries, limits)}
	var chosen []entry
	for _, e := range entries {
		if wishes.include(e) {
			chosen = append(chosen, e)
		}
		if len(chosen) > limits.InputFiles {
			break // one too many is enough for the sandbox to say so
		}
	}
	return chosen, nil
}

// checkAsked returns an error unless each pattern matches a file that can be given, or one that the notebook has.
func (s *Session) checkAsked(ctx context.Context, asked []string, given []entry) error {
	unmatched := slices.DeleteFunc(slices.Clone(asked), func(pattern string) bool { return anyMatches(given, pattern) })
	if len(unmatched) == 0 {
		return nil
	}
	carried, err := s.notebookFiles(ctx)
	if err != nil {
		return err
	}
	for _, pattern := range unmatched {
		if !anyMatches(carried, pattern) {
			return noSuchFile(pattern, given, carried)
		}
	}
	return nil
}

// openInput opens a file for a request. The model did not choose to give it again, so it must not undo the edits of
// earlier calls.
func (s *Session) openInput(e entry) (file mayfly.File, release func(), err error) {
	file, release, err = s.Files.open(e)
	file.KeepEdits = true
	return file, release, err
}

func anyMatches(entries []entry, pattern string) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.matches(pattern) })
}

func areFew(entries []entry, limits mayfly.LimitsConfig) bool {
	var size int64
	for _, e := range entries {
		size += e.size
	}
	return len(entries) <= min(fewFiles, limits.InputFiles) && size <= min(fewBytes, limits.InputBytes)
}

// wishes are the signs of which files a call wants.
type wishes struct {
	code     string
	asked    []string
	imported []string
	all      bool // there are few files
}

func (w wishes) include(e entry) bool {
	name := composed(e.name)
	if slices.ContainsFunc(w.asked, e.matches) || strings.Contains(w.code, name) {
		return true
	}
	if e.isResult() {
		return false
	}
	// A script comes only if it is wanted, since the screen reads every one, and any of them could get the run denied.
	if module, isScript := strings.CutSuffix(name, ".py"); isScript {
		top, _, _ := strings.Cut(module, "/")
		return slices.Contains(w.imported, top)
	}
	return w.all || strings.Contains(w.code, path.Base(name))
}

var importLine = regexp.MustCompile(`(?m)\b(?:from|import)[ \t].*`)

// importedWords returns the words of all that looks like an import. A word too many costs only an unneeded input.
func importedWords(code string) []string {
	lines := strings.Join(importLine.FindAllString(code, -1), " ")
	return strings.FieldsFunc(lines, func(r rune) bool {
		return strings.ContainsRune(" \t\r,.;()", r)
	})
}
