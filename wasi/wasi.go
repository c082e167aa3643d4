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
	"io/fs"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

const (
	rootFolder = "/"
	dataFolder = "mnt/data"
	homeFolder = "home/user"
)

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
	s := &System{
		fs:        memfs.New(memfs.Quota{Bytes: job.Limits.WrittenBytes, Nodes: job.Limits.WrittenFiles}),
		stdin:     &waitingReader{source: job.Stdin},
		clockStep: max(1, job.Limits.ClockStep),
	}
	for name, tree := range image.trees {
		s.fs.Mount(name, tree)
	}
	if err := s.addOwnFiles(job); err != nil {
		return nil, fmt.Errorf("the image is in the way of the guest's own folders: %w", err)
	}
	if _, wanted := job.Options[engines.HomeOption]; wanted {
		if err := s.fs.AddLink(homeFolder, rootFolder+dataFolder); err != nil {
			return nil, fmt.Errorf("the image is in the way of the guest's home: %w", err)
		}
	}
	for _, input := range job.Inputs {
		if err := s.fs.AddInput(dataFolder+"/"+input.Name, input.Content, input.Size); err != nil {
			return nil, fmt.Errorf("the input %q: %w", input.Name, err)
		}
	}

	data, err := s.fs.Lookup(s.fs.Root(), dataFolder, false)
	if err != nil {
		return nil, err
	}
	s.data = data
	if err := s.openFirstDescriptors(); err != nil {
		return nil, err
	}
	return s, nil
}

// addOwnFiles adds the folders that the guest can write in, and its devices.
func (s *System) addOwnFiles(job engines.Job) error {
	return cmp.Or(
		s.fs.AddFolder("tmp"),
		s.fs.AddFolder(dataFolder),
		s.fs.AddStream("dev/stdin", readOnly(s.stdin)),
		s.fs.AddStream("dev/stdout", writeOnly(job.Stdout)),
		s.fs.AddStream("dev/stderr", writeOnly(job.Stderr)),
		s.fs.AddStream("dev/null", readOnly(empty{})),
		s.fs.AddStream("dev/zero", readOnly(zeros{})),
		s.fs.AddStream("dev/random", readOnly(rand.Reader)),
		s.fs.AddStream("dev/urandom", readOnly(rand.Reader)),
	)
}

// firstDescriptors are open when a guest starts, in order of number.
var firstDescriptors = []struct {
	name string
	mode memfs.Mode
}{
	{name: "dev/stdin", mode: memfs.Mode{Read: true}},
	{name: "dev/stdout", mode: memfs.Mode{Write: true}},
	{name: "dev/stderr", mode: memfs.Mode{Write: true}},
	{name: rootFolder, mode: memfs.Mode{Read: true}},
}

func (s *System) openFirstDescriptors() error {
	for _, first := range firstDescriptors {
		file, err := s.fs.Open(s.fs.Root(), first.name, first.mode)
		if err != nil {
			return err
		}
		s.descriptors = append(s.descriptors, &descriptor{File: file, preopened: first.name == rootFolder})
	}
	return nil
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

// WrittenBytes returns the size of what the guest has in /mnt/data and /tmp, besides its inputs.
func (s *System) WrittenBytes() int64 { return s.fs.UsedBytes() }

// BeforeGrowing has a function told of the bytes that the guest's files are about to take. It can end the guest by
// panicking.
func (s *System) BeforeGrowing(check func(bytes int64)) { s.fs.BeforeGrowing = check }
