package gvisor

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines/internal/runner"
	"github.com/mayfly-sandbox/mayfly/engines/internal/seal"
	"github.com/mayfly-sandbox/mayfly/internal/container/docker"
)

// This file keeps checkpoints on disk. Each is a folder with runsc's files and a manifest.

const (
	// checkpointFormat is part of the name of each checkpoint, so no version reads another's.
	checkpointFormat = "1"
	manifestName     = "manifest"

	// keptCheckpoints is how many of each kind stay on disk. Those that were used longest ago are removed.
	keptCheckpoints = 4
)

// A checkpoint is a saved container, which has had no job. A warm one has the libraries imported, and a plain one
// only the runner.
type checkpoint struct {
	folder    string
	Footprint footprint
	Sums      map[string]uint32 // the CRC-32 of each of runsc's files, which runsc does not check itself
}

func (e *Engine) checkpointsDir() string { return filepath.Join(e.options.Dir, "checkpoints") }

// plainCheckpointsDir is apart, so that these small ones never take the place of a warm one.
func (e *Engine) plainCheckpointsDir() string {
	return filepath.Join(e.options.Dir, "plain-checkpoints")
}

// checkpointFolder returns where the checkpoint for such a container is, if there is one. Its name changes with
// everything that a restored container would take from the saved one. The limit on memory is not among that.
func (e *Engine) checkpointFolder(o order) string {
	model := &sandbox{engine: e, resources: e.resourcesFor(o.limits, o.streamedBytes)}
	model.memory = 0
	if model.streamedBytes == 0 {
		model.staging = "any"
	}
	about := e.daemon.About
	machine := []any{about.ID, about.ServerVersion, about.KernelVersion, about.Runtimes[docker.Runtime].Args}

	// These are plain values, so encoding them cannot fail.
	text, _ := json.Marshal([]any{runner.Hash(), machine, model.config(o), model.hostConfig()})
	name := fmt.Sprintf("%s-%.12x", checkpointFormat, sha256.Sum256(text))
	if o.preload == preloadRunner {
		return filepath.Join(e.plainCheckpointsDir(), name)
	}
	return filepath.Join(e.checkpointsDir(), name)
}

// readCheckpoint returns nil if there is none in the folder. It removes one that is damaged.
func readCheckpoint(folder string) *checkpoint {
	if _, err := os.Stat(folder); err != nil {
		return nil
	}
	c := &checkpoint{folder: folder}
	text, ok := seal.Read(filepath.Join(folder, manifestName))
	if ok && json.Unmarshal(text, c) == nil {
		sums, err := checksums(folder)
		if err == nil && maps.Equal(sums, c.Sums) {
			return c
		}
	}
	_ = os.RemoveAll(folder)
	return nil
}

// markUsed keeps the checkpoint from being removed for another, and reports whether it is still there.
func (c *checkpoint) markUsed() bool {
	err := os.Chtimes(c.folder, time.Time{}, time.Now())
	return !errors.Is(err, fs.ErrNotExist)
}

// publish adds the manifest, and moves the checkpoint to the folder in which it is looked for.
func (c *checkpoint) publish(folder string) (err error) {
	c.Sums, err = checksums(c.folder)
	if err != nil {
		return err
	}
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := seal.Write(filepath.Join(c.folder, manifestName), text); err != nil {
		return err
	}

	if err := os.MkdirAll(filepath.Dir(folder), 0o700); err != nil {
		return err
	}
	err = os.Rename(c.folder, folder)
	if err != nil && !errors.Is(err, fs.ErrExist) { // If it exists, another process has just made the same.
		return err
	}
	removeUnusedCheckpoints(filepath.Dir(folder))
	return nil
}

func checksums(folder string) (map[string]uint32, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	sums := map[string]uint32{}
	for _, entry := range entries {
		if entry.Name() == manifestName {
			continue
		}
		sums[entry.Name()], err = checksum(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
	}
	return sums, nil
}

func checksum(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

// removeUnusedCheckpoints leaves alone those that are being made. They have a container's name, and are the reaper's.
func removeUnusedCheckpoints(dir string) {
	entries, _ := os.ReadDir(dir)
	var found []fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && !sandboxName.MatchString(entry.Name()) {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, unused := range found[min(keptCheckpoints, len(found)):] {
		_ = os.RemoveAll(filepath.Join(dir, unused.Name()))
	}
}
