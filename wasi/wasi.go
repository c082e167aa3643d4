// Package wasi is all that a wasm guest can touch: a file system in memory, its
// three standard streams, clocks and randomness.
//
// It implements WASI preview 1 itself, rather than configuring wazero's, so that
// there is no code path from a guest to a socket, the environment or a host path.
package wasi

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

const dataFolder = "mnt/data"

// ErrDamaged ends a guest that reads a file of its image which cannot be read. An errno would
// blame the code, which might catch it and go on to a wrong result.
var ErrDamaged = memfs.ErrDamaged

// An Image is the read-only part of a guest's file system. Guests can share one.
type Image struct{ trees map[string]*memfs.Node }

// NewImage makes an image from top-level folders, such as "usr", and their contents.
func NewImage(folders map[string]fs.FS) (*Image, error) {
	image := &Image{trees: map[string]*memfs.Node{}}
	for name, contents := range folders {
		tree, err := memfs.ReadOnly(name, contents)
		if err != nil {
			return nil, fmt.Errorf("reading the guest's /%s: %w", name, err)
		}
		image.trees[name] = tree
	}
	return image, nil
}

// A System is the world of one guest. It is not safe for concurrent use.
type System struct {
	fs          *memfs.FS
	data        *memfs.Node
	descriptors []*descriptor // nil where closed
	stdin       *waitingReader
	firstTick   time.Time
	clockStep   time.Duration
}

// NewSystem gives a guest the image, the job's streams, its inputs in /mnt/data,
// and an empty /tmp.
func NewSystem(image *Image, job engines.Job) (*System, error) {
	f := memfs.New(memfs.Quota{Bytes: job.Limits.WrittenBytes, Nodes: job.Limits.WrittenFiles})
	s := &System{fs: f, stdin: &waitingReader{source: job.Stdin}, clockStep: max(1, job.Limits.ClockStep)}
	for name, tree := range image.trees {
		f.Mount(name, tree)
	}
	err := cmp.Or(
		f.AddFolder("tmp"),
		f.AddFolder(dataFolder),
		f.AddStream("dev/stdin", stream{s.stdin, io.Discard}),
		f.AddStream("dev/stdout", stream{empty{}, cmp.Or(job.Stdout, io.Discard)}),
		f.AddStream("dev/stderr", stream{empty{}, cmp.Or(job.Stderr, io.Discard)}),
		f.AddStream("dev/null", stream{empty{}, io.Discard}),
		f.AddStream("dev/zero", stream{zeros{}, io.Discard}),
		f.AddStream("dev/random", stream{rand.Reader, io.Discard}),
		f.AddStream("dev/urandom", stream{rand.Reader, io.Discard}),
	)
	if err != nil {
		return nil, fmt.Errorf("the image is in the way of the guest's own folders: %w", err)
	}
	for _, input := range job.Inputs {
		if err := f.AddInput(dataFolder+"/"+input.Name, input.Content, input.Size); err != nil {
			return nil, fmt.Errorf("the input %q: %w", input.Name, err)
		}
	}
	if s.data, err = f.Lookup(f.Root(), dataFolder, false); err != nil {
		return nil, err
	}
	for fd, name := range []string{"dev/stdin", "dev/stdout", "dev/stderr", "/"} {
		file, err := f.Open(f.Root(), name, memfs.Mode{Read: fd == 0 || fd == 3, Write: fd == 1 || fd == 2})
		if err != nil {
			return nil, err
		}
		s.descriptors = append(s.descriptors, &descriptor{File: file, preopened: name == "/"})
	}
	return s, nil
}

type systemKey struct{}

// Context returns the context with which to call the guest. Once it is done, the
// next or current WASI call ends the guest.
func (s *System) Context(ctx context.Context) context.Context {
	s.stdin.ctx = ctx
	return context.WithValue(ctx, systemKey{}, s)
}

// Files returns the regular files that the guest made or changed in /mnt/data,
// sorted by name. It is incomplete if the guest nested one past the longest path.
func (s *System) Files() (files []engines.File, complete bool) {
	complete = s.data.Changed(func(name string, data []byte) {
		files = append(files, engines.File{Name: name, Data: data})
	})
	slices.SortFunc(files, func(a, b engines.File) int { return cmp.Compare(a.Name, b.Name) })
	return files, complete
}
