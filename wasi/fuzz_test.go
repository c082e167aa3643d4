package wasi

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tetratelabs/wazero/api"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/memfs"
)

type plainMemory struct {
	api.Memory
	content []byte
}

func (m plainMemory) Read(offset, size uint32) ([]byte, bool) {
	end := uint64(offset) + uint64(size)
	if end > uint64(len(m.content)) {
		return nil, false
	}
	return m.content[offset:end:end], true
}

// The guest's memory starts with a list of two buffers, and then some paths.
const firstMemory = "\x10\x00\x00\x00\x09\x00\x00\x00\x80\x00\x00\x00\x28\x00\x00\x00" +
	"mnt/data/in/put/../../usr/lib/dev/zero/tmp/a/b/./c"

// A byte of a script from firstEdge on stands for one of the edges. A lower one stands for itself.
const firstEdge = 224

var edges = [256 - firstEdge]uint64{
	255, 256, 1023, 1024, 1025, 4096, 1<<31 - 1, 1 << 31, 1<<32 - 8, 1<<32 - 1, 1 << 32,
	1<<62 - 1, 1 << 62, 1<<63 - 1, 1 << 63, 1<<64 - 1, allRights,
}

// encode returns one call of a script: the function's number, and its arguments.
func encode(name string, arguments ...byte) []byte {
	for i, f := range functions {
		if f.name == name {
			return append([]byte{byte(i)}, arguments...)
		}
	}
	panic(name)
}

// decode takes the first call off a script. Any arguments that are missing are zero.
func decode(script []byte) (f function, arguments []uint64, rest []byte) {
	f = functions[int(script[0])%len(functions)]
	arguments = make([]uint64, len(f.signature))
	end := min(len(script), 1+len(arguments))
	for i, b := range script[1:end] {
		arguments[i] = uint64(b)
		if b >= firstEdge {
			arguments[i] = edges[b-firstEdge]
		}
	}
	return f, arguments, script[end:]
}

// perform makes the calls in a script.
func perform(t *testing.T, s *System, memory plainMemory, script []byte) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for len(script) > 0 {
		f, arguments, rest := decode(script)
		script = rest
		c := call{System: s, ctx: s.Context(t.Context()), memory: memory, args: arguments}
		if f.name == "poll_oneoff" { // It must not sleep.
			c.ctx = ended
		}
		if err := survive(f, c); toErrno(err) == errIO {
			t.Fatalf("%s%v blames the host: %v", f.name, arguments, err)
		}
	}
}

// survive goes on after a call that points outside the memory. That would end a real guest, but it may
// leave nothing amiss either.
func survive(f function, c call) error {
	defer func() {
		if cause := recover(); cause != nil && !errors.Is(cause.(error), errOutsideMemory) {
			panic(cause)
		}
	}()
	return f.do(c)
}

func seeds() [][]byte {
	const all = 240 // It stands for allRights.
	open := func(path, size, flags byte) []byte {
		return encode("path_open", 3, 1, path, size, flags, all, all, 0, 200)
	}
	return [][]byte{
		slices.Concat(
			open(16, 15, 0),
			encode("fd_write", 4, 0, 2, 200),
			encode("path_unlink_file", 3, 16, 15),
			encode("fd_pwrite", 4, 0, 1, 70, 200),
		),
		slices.Concat(
			open(54, 6, openCreate),
			encode("fd_allocate", 4, 50, 50),
			encode("path_rename", 3, 54, 6, 3, 16, 15),
			encode("fd_renumber", 1, 4),
		),
		slices.Concat(
			encode("path_symlink", 37, 8, 3, 54, 6),
			open(54, 6, openTruncate),
			encode("path_rename", 3, 16, 11, 3, 54, 6),
		),
		slices.Concat(
			encode("path_create_directory", 3, 54, 6),
			encode("path_open", 3, 0, 54, 6, openDirectory, 2, 0, 0, 200),
			encode("path_remove_directory", 3, 54, 6),
			encode("path_create_directory", 4, 65, 1),
			encode("fd_readdir", 4, 128, 60, 0, 200),
		),
		slices.Concat(
			encode("fd_read", 0, 0, 2, 200),
			encode("poll_oneoff", 100, 120, 2, 200),
			encode("path_filestat_set_times", 3, 1, 37, 8, 1, 1, 5),
		),
		slices.Concat(
			open(66, 4, openCreate),
			encode("fd_seek", 3, 238, 1, 200),
			encode("random_get", 233, 233),
		),
	}
}

const (
	quotaBytes = 100
	quotaFiles = 5
)

// No series of calls changes what is shared, gets past the quota, or loses any of it.
func FuzzCalls(f *testing.F) {
	for _, script := range seeds() {
		f.Add([]byte("\x00\xff//"), script)
	}
	image, err := NewImage(map[string]fs.FS{"usr": fstest.MapFS{"lib": {Data: []byte("the library")}}})
	if err != nil {
		f.Fatal(err)
	}
	shared := describe(image.trees["usr"])

	f.Fuzz(func(t *testing.T, more, script []byte) {
		const input = "the host's own bytes"
		given := []byte(input)
		s, err := NewSystem(image, engines.Job{
			Limits: engines.Limits{WrittenBytes: quotaBytes, WrittenFiles: quotaFiles},
			Inputs: []engines.Input{{Name: "in/put", Size: int64(len(given)), Content: bytes.NewReader(given)}},
			Stdin:  strings.NewReader("stdin"),
			Stdout: io.Discard,
		})
		if err != nil {
			t.Fatal(err)
		}
		memory := plainMemory{content: make([]byte, 1024)}
		copy(memory.content, firstMemory+string(more))
		perform(t, s, memory, script)

		if now := describe(image.trees["usr"]); now != shared || string(given) != input {
			t.Fatalf("the image is now %q, and the input %q", now, given)
		}
		if top, _ := s.fs.Root().Entries(); len(top) != 4 {
			t.Fatalf("the root has %v", top)
		}
		checkFiles(t, s)
		checkQuotaComesBack(t, s)
	})
}

func checkFiles(t *testing.T, s *System) {
	files, _ := s.Files()
	size := 0
	for _, file := range files {
		size += len(file.Data)
		if !fs.ValidPath(file.Name) || strings.Contains(file.Name, "\x00") {
			t.Fatalf("the files are %q", files)
		}
	}
	if size > quotaBytes || len(files) > quotaFiles {
		t.Fatalf("the files are %q", files)
	}
}

// checkQuotaComesBack closes and removes everything, and then expects exactly the quota again.
func checkQuotaComesBack(t *testing.T, s *System) {
	for _, d := range s.descriptors {
		if d != nil {
			d.Close()
		}
	}
	tmp, _ := s.fs.Lookup(s.fs.Root(), "tmp", false)
	if err := errors.Join(removeAll(s.fs, tmp), removeAll(s.fs, s.data)); err != nil {
		t.Fatal(err)
	}

	for i, name := range "abcdef" {
		file, err := s.fs.Open(tmp, string(name), memfs.Mode{Create: true, Write: true})
		if (err == nil) != (i < quotaFiles) {
			t.Fatalf("the quota of files has changed, at file %d: %v", i+1, err)
		}
		if i == 0 && (file.Truncate(quotaBytes+1) == nil || file.Truncate(quotaBytes) != nil) {
			t.Fatal("the quota of bytes has changed")
		}
	}
}

// describe is all that a guest could see of a tree with no folders in it.
func describe(tree *memfs.Node) string {
	f := memfs.New(memfs.Quota{})
	entries, _ := tree.Entries()
	text := binary.AppendVarint(nil, tree.Info().Modified.UnixNano())
	for _, entry := range entries {
		file, err := f.Open(tree, entry.Name, memfs.Mode{Read: true})
		if err != nil {
			continue
		}
		info := file.Info()
		content := make([]byte, info.Size)
		_, _ = file.Pread(content, 0)
		text = fmt.Append(text, entry.Name, info.Modified, info.Accessed, string(content))
	}
	return string(text)
}

func removeAll(f *memfs.FS, folder *memfs.Node) (err error) {
	entries, _ := folder.Entries()
	for _, entry := range entries {
		if entry.Kind == memfs.Directory {
			inner, _ := f.Lookup(folder, entry.Name, false)
			err = errors.Join(err, removeAll(f, inner))
		}
		err = errors.Join(err, f.Remove(folder, entry.Name, entry.Kind == memfs.Directory))
	}
	return err
}
