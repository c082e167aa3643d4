package wasm

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/mayfly-sandbox/mayfly/assets"
	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/cpython"
	"github.com/mayfly-sandbox/mayfly/internal/frame"
	"github.com/mayfly-sandbox/mayfly/internal/meter"
)

const (
	// cacheFormat is part of a snapshot's name, so no version reads another's.
	cacheFormat = 1
	// kept is how many snapshots, and compiled modules, outlive a new one.
	kept = 4
)

// prepared is what a start can take from an earlier one. In its file, it is three
// packed fields (this as JSON, the module, the image) and then their CRC-32.
type prepared struct {
	Info          engines.Info
	Start         int
	module, image []byte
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
	return filepath.Join(d.path, fmt.Sprintf("compiled-%s-%d", d.recipe, meter.Version))
}

func (d cacheDir) snapshot() string {
	runner := cpython.HashFolder(assets.Runner(), "runner/mayfly")
	return filepath.Join(d.path, fmt.Sprintf("snapshot-%d-%s-%d-%s", cacheFormat, d.recipe, meter.Version, runner))
}

func (d cacheDir) load() (p prepared, ok bool) {
	if d.path == "" {
		return p, false
	}
	content, err := os.ReadFile(d.snapshot())
	end := len(content) - crc32.Size
	if err != nil || end < 0 || binary.LittleEndian.Uint32(content[end:]) != crc32.ChecksumIEEE(content[:end]) {
		return p, false
	}
	fields, err := frame.Unpack(content[:end], 3)
	if err != nil || json.Unmarshal(fields[0], &p) != nil {
		return p, false
	}
	p.module, p.image = fields[1], fields[2]
	return p, true
}

func (d cacheDir) save(p prepared) {
	header, err := json.Marshal(p)
	if d.path == "" || err != nil {
		return
	}
	content := frame.Pack(header, p.module, p.image)
	content = binary.LittleEndian.AppendUint32(content, crc32.ChecksumIEEE(content))
	if renameio.WriteFile(d.snapshot(), content, 0o644, renameio.WithTempDir(d.path)) == nil {
		d.prune("snapshot-", d.snapshot())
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
