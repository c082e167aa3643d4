package wasm

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/internal/runner"
	"github.com/mayfly-sandbox/mayfly/engines/internal/seal"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/meter"
)

const (
	// cacheFormat is part of every name, so no version reads another's.
	cacheFormat = 2
	// kept is how many snapshots, and compiled modules, outlive a new one.
	kept = 4
)

// booted is what a start can take from an earlier one, besides code. In its file, it is
// two packed fields: this as JSON, and the image.
type booted struct {
	Info  engines.Info
	Start int
	image []byte
}

// A cacheDir holds only what can be made again. Whatever goes wrong with it costs
// time and nothing else. The empty one holds nothing.
type cacheDir struct{ path, recipe string }

// cacheIn gives the cache a folder of its own, since it removes what it finds there.
func cacheIn(dir string, kind *cpython.Kind) cacheDir {
	switch {
	case dir == "":
		return cacheDir{}
	case kind == cpython.Data:
		return cacheDir{filepath.Join(dir, "data-cache"), kind.Recipe()}
	}
	return cacheDir{filepath.Join(dir, "wasm-cache"), kind.Recipe()}
}

func (d cacheDir) compiled() string {
	if d.path == "" {
		return ""
	}
	return filepath.Join(d.path, fmt.Sprintf("compiled-%d-%s-%d-%s", cacheFormat, d.recipe, meter.Version, wazeroBuild()))
}

func (d cacheDir) snapshot() string {
	return filepath.Join(d.path, fmt.Sprintf("snapshot-%d-%s-%d-%s", cacheFormat, d.recipe, meter.Version, runner.Hash()))
}

func (d cacheDir) load() (b booted, ok bool) {
	if d.path == "" {
		return b, false
	}
	content, ok := seal.Read(d.snapshot())
	fields, err := frame.Unpack(content, 2)
	if !ok || err != nil || json.Unmarshal(fields[0], &b) != nil {
		return b, false
	}
	b.image = fields[1]
	return b, true
}

func (d cacheDir) save(b booted) {
	header, err := json.Marshal(b)
	if d.path != "" && err == nil && seal.Write(d.snapshot(), frame.Pack(header, b.image)) == nil {
		d.prune("snapshot-", d.snapshot())
	}
}

// draft makes a folder to compile in. One that a crash leaves is pruned in its turn.
func (d cacheDir) draft() (string, error) {
	if err := os.MkdirAll(d.path, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(d.path, "compiled-draft-")
}

// keepCompiled puts a draft in place of whatever was there.
func (d cacheDir) keepCompiled(draft string) {
	if errors.Join(os.Chmod(draft, 0o755), os.RemoveAll(d.compiled()), os.Rename(draft, d.compiled())) == nil {
		d.prune("compiled-", d.compiled())
	}
}

// prune removes the oldest entries whose names have the prefix.
func (d cacheDir) prune(prefix, inUse string) {
	entries, _ := os.ReadDir(d.path)
	made := map[string]time.Time{}
	var others []string
	for _, entry := range entries {
		path := filepath.Join(d.path, entry.Name())
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), prefix) && path != inUse {
			others, made[path] = append(others, path), info.ModTime()
		}
	}
	slices.SortFunc(others, func(a, b string) int { return made[b].Compare(made[a]) })
	for _, path := range others[min(kept, len(others)):] {
		_ = os.RemoveAll(path)
	}
}
