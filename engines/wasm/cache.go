package wasm

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/internal/runner"
	"github.com/mayfly-sandbox/mayfly/engines/internal/seal"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/compact"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/meter"
)

const (
	// cacheFormat is part of every name, so no version reads another's.
	cacheFormat = 3
	// olderKept is how many snapshots, and how many compiled modules, outlive a new one.
	olderKept = 4
	// readSize is small enough for each piece of a snapshot to stay in the processor's cache while it is copied.
	readSize = 256 << 10
)

// A snapshotHeader is what a start can take from an earlier one, besides compiled code and the image. A snapshot's
// file has this as a line of JSON, and then the image.
type snapshotHeader struct {
	Info  engines.Info
	Start int // the address at which the image begins
}

// A cacheDir holds only what can be made again, so whatever goes wrong with it costs time and
// nothing else. The zero value holds nothing.
type cacheDir struct {
	path      string
	archiveID string // identifies the runtime that the entries are made from
	prefix    string // sets a preload's snapshots apart from the runtime's own
	plainCode bool   // the compiled code is not compacted
}

// cacheIn gives the cache a folder of its own, since it removes what it finds there.
func cacheIn(dir string, kind *cpython.Kind, archive *cpython.Runtime) cacheDir {
	if dir == "" {
		return cacheDir{}
	}
	folder := kind.Name() + "-cache"
	if kind == cpython.Base {
		folder = "wasm-cache"
	}
	return cacheDir{path: filepath.Join(dir, folder), archiveID: archive.ID}
}

// entry returns the path of an entry, whose name has all that its content depends on.
func (d cacheDir) entry(kind, version string) string {
	name := fmt.Sprintf("%s-%d-%s-%d-%s", kind, cacheFormat, d.archiveID, meter.Version, version)
	return filepath.Join(d.path, name)
}

// compiled returns the folder for compiled code, or "" if there is no cache.
func (d cacheDir) compiled() string {
	if d.path == "" {
		return ""
	}
	if d.plainCode {
		return d.entry("compiled", "plain-"+wazeroBuild())
	}
	return d.entry("compiled", fmt.Sprintf("%d-%s", compact.Version, wazeroBuild()))
}

func (d cacheDir) snapshot() string { return d.entry(d.prefix+"snapshot", runner.Hash()) }

// forPreload returns the cache whose snapshot has a set of libraries imported.
func (d cacheDir) forPreload(libraries string) cacheDir {
	d.prefix = libraries + "-"
	return d
}

// load returns a nil snapshot if the cache has no sound one.
func (d cacheDir) load() (*snapshot, engines.Info) {
	if d.path == "" {
		return nil, engines.Info{}
	}
	file, err := seal.Open(d.snapshot())
	if err != nil {
		return nil, engines.Info{}
	}
	defer file.Close()

	var header snapshotHeader
	content := bufio.NewReaderSize(file, readSize)
	line, err := content.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &header) != nil {
		return nil, engines.Info{}
	}
	loaded, err := readSnapshot(header.Start, content)
	if err != nil {
		return nil, engines.Info{}
	}
	return loaded, header.Info
}

func (d cacheDir) save(booted *snapshot, info engines.Info) {
	if d.path == "" {
		return
	}
	header, err := json.Marshal(snapshotHeader{Info: info, Start: booted.start})
	if err != nil {
		return
	}
	if err := seal.Write(d.snapshot(), slices.Concat(header, []byte{'\n'}, booted.image)); err != nil {
		return
	}
	d.prune(d.prefix+"snapshot-", d.snapshot())
}

// draft makes a folder to compile in. One that a crash leaves is pruned in its turn.
func (d cacheDir) draft() (string, error) {
	if err := os.MkdirAll(d.path, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(d.path, "compiled-draft-")
}

func (d cacheDir) isWritable() bool {
	draft, err := d.draft()
	return err == nil && os.Remove(draft) == nil
}

// keepCompiled puts a draft in place of whatever was there.
func (d cacheDir) keepCompiled(draft string) {
	err := errors.Join(os.Chmod(draft, 0o755), os.RemoveAll(d.compiled()), os.Rename(draft, d.compiled()))
	if err == nil {
		d.prune("compiled-", d.compiled())
	}
}

// prune removes the oldest entries whose names have the prefix.
func (d cacheDir) prune(prefix, inUse string) {
	entries, _ := os.ReadDir(d.path)
	var others []fs.FileInfo
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || entry.Name() == filepath.Base(inUse) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			others = append(others, info)
		}
	}

	newestFirst := func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) }
	slices.SortFunc(others, newestFirst)
	for _, old := range others[min(olderKept, len(others)):] {
		_ = os.RemoveAll(filepath.Join(d.path, old.Name()))
	}
}
