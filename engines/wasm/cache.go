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
type cacheDir string

// cacheIn gives the cache a folder of its own, since it removes what it finds there.
func cacheIn(dir string) cacheDir {
	if dir == "" {
		return ""
	}
	return cacheDir(filepath.Join(dir, "wasm-cache"))
}

func (d cacheDir) compiled() string {
	if d == "" {
		return ""
	}
	return filepath.Join(string(d), fmt.Sprintf("compiled-%s-%d", cpython.Recipe(), meter.Version))
}

func (d cacheDir) snapshot() string {
	runner := cpython.HashFolder(assets.Runner(), "runner/mayfly")
	return filepath.Join(string(d), fmt.Sprintf("snapshot-%d-%s-%d-%s", cacheFormat, cpython.Recipe(), meter.Version, runner))
}

func (d cacheDir) load() (p prepared, ok bool) {
	if d == "" {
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
	if d == "" || err != nil {
		return
	}
	content := frame.Pack(header, p.module, p.image)
	content = binary.LittleEndian.AppendUint32(content, crc32.ChecksumIEEE(content))
	if renameio.WriteFile(d.snapshot(), content, 0o644, renameio.WithTempDir(string(d))) == nil {
		d.prune("snapshot-", d.snapshot())
		d.prune("compiled-", d.compiled())
	}
}

// prune removes the oldest entries whose names have the prefix.
func (d cacheDir) prune(prefix, inUse string) {
	entries, _ := os.ReadDir(string(d))
	made := map[string]time.Time{}
	var others []string
	for _, entry := range entries {
		path := filepath.Join(string(d), entry.Name())
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), prefix) && path != inUse {
			others, made[path] = append(others, path), info.ModTime()
		}
	}
	slices.SortFunc(others, func(a, b string) int { return made[b].Compare(made[a]) })
	for _, path := range others[min(kept, len(others)):] {
		_ = os.RemoveAll(path)
	}
}
