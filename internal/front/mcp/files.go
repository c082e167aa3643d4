package mcp

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/unicode/norm"

	"github.com/mayfly-sandbox/mayfly"
)

// Files are where the tools' inputs come from and their results go: a [Folder], or a user's uploads on a server.
type Files interface {
	// list returns every file that the caller may read. No other is ever opened.
	list(context.Context) ([]entry, error)

	// open returns a listed file as an input, which is good until release is called.
	open(entry) (file mayfly.File, release func(), err error)

	// keep saves what a run wrote. It returns where each file went, or "" for one that was not kept.
	keep(ctx context.Context, run string, files []mayfly.ResultFile) ([]string, error)

	// about tells a model what becomes of the files that its code writes.
	about() string
}

// An entry is a file that the caller may read.
type entry struct {
	name string
	id   string // if it is an upload
	size int64

	// writtenAs is the name that a run gave the file, if a run made it. No later run gets it without asking.
	writtenAs string
}

func (e entry) isResult() bool { return e.writtenAs != "" }

// composed spells a name as a model does. A Mac may store "é" as two characters.
func composed(name string) string { return norm.NFC.String(name) }

// cleanName returns a name within the working folder.
func cleanName(name string) string {
	return composed(strings.TrimPrefix(path.Clean(name), "/mnt/data/"))
}

// is reports whether the file has the name or ID.
func (e entry) is(name string) bool {
	return composed(e.name) == cleanName(name) || e.id != "" && e.id == name
}

// matches reports whether the file has the name or ID, is in the folder of that name, or fits it as a pattern.
func (e entry) matches(pattern string) bool {
	if e.is(pattern) {
		return true
	}
	name := composed(e.name)
	pattern = cleanName(pattern)
	fits, _ := path.Match(pattern, name) // a malformed pattern fits nothing
	return fits || pattern == "." || strings.HasPrefix(name, pattern+"/")
}

// noSuchFile names the files that there are: those that the notebook carries, and then the others that can be given.
func noSuchFile(name string, given, carried []entry) error {
	entries := slices.Clone(carried)
	for _, e := range given {
		if !slices.ContainsFunc(carried, func(c entry) bool { return c.name == e.name }) {
			entries = append(entries, e)
		}
	}
	if len(entries) == 0 {
		const format = "there is no file %.200q, nor any other: none has been given to this server"
		return callerError{fmt.Errorf(format, name)}
	}
	return callerError{fmt.Errorf("there is no file %.200q. There are: %s", name, listFiles(entries, maxDescription))}
}

// listFiles names as many files as fit in size bytes. It quotes the names, which anyone may have chosen.
func listFiles(entries []entry, size int) string {
	var names []string
	for _, e := range entries[:min(len(entries), maxListed)] {
		names = append(names, fmt.Sprintf("%.200q (%s)", e.name, humanize.IBytes(uint64(e.size))))
	}
	return joinWithin(names, len(entries), size)
}
