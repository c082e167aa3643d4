package memfs

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

// names are few, so that operations often meet.
var names = rapid.Custom(func(r *rapid.T) string {
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3)
	return strings.Join(parts.Draw(r, "parts"), "/")
})

func newWithFolder(t *rapid.T, quota Quota) (*FS, *Node) {
	f := New(quota)
	if err := f.AddFolder("work"); err != nil {
		t.Fatal(err)
	}
	return f, f.root.children["work"]
}

func write(f *FS, dir *Node, name string, mode Mode, data []byte, offset int64) error {
	file, err := f.Open(dir, name, mode)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.Pwrite(data, offset)
	return err
}

// writeBoth writes to a file of ours, and to the one with the same name in a folder of the host.
func writeBoth(f *FS, dir *Node, host, name string, mode Mode, data []byte, offset int64) (ours, theirs error) {
	ours = write(f, dir, name, mode, data, offset)

	flags := os.O_WRONLY | os.O_CREATE
	if mode.Truncate {
		flags |= os.O_TRUNC
	}
	if mode.Exclusive {
		flags |= os.O_EXCL
	}
	file, err := os.OpenFile(host+name, flags, 0o600)
	if err != nil {
		return ours, err
	}
	_, err = file.WriteAt(data, offset)
	return ours, errors.Join(err, file.Close())
}

func agree(r *rapid.T, ours, theirs error) {
	if (ours == nil) != (theirs == nil) {
		r.Fatalf("ours: %v; the host's: %v", ours, theirs)
	}
}

func TestItAgreesWithTheHostsFileSystem(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		f, dir := newWithFolder(r, Quota{Bytes: 1 << 20, Nodes: 1000})
		host := t.TempDir() + "/"
		r.Repeat(map[string]func(*rapid.T){
			"mkdir": func(r *rapid.T) {
				name := names.Draw(r, "name")
				agree(r, f.Mkdir(dir, name), os.Mkdir(host+name, 0o700))
			},
			"rmdir": func(r *rapid.T) {
				name := names.Draw(r, "name")
				agree(r, f.Remove(dir, name, true), syscall.Rmdir(host+name))
			},
			"unlink": func(r *rapid.T) {
				name := names.Draw(r, "name")
				agree(r, f.Remove(dir, name, false), syscall.Unlink(host+name))
			},
			"symlink": func(r *rapid.T) {
				target := names.Draw(r, "target")
				name := names.Draw(r, "name")
				agree(r, f.Symlink(target, dir, name), os.Symlink(target, host+name))
			},
			"rename": func(r *rapid.T) {
				from := names.Draw(r, "from")
				to := names.Draw(r, "to")
				agree(r, f.Rename(dir, from, dir, to), syscall.Rename(host+from, host+to))
			},
			"write": func(r *rapid.T) {
				name := names.Draw(r, "name")
				data := rapid.SliceOf(rapid.Byte()).Draw(r, "data")
				offset := rapid.Int64Range(0, 20).Draw(r, "offset")
				mode := Mode{Write: true, Create: true, Follow: true, Truncate: rapid.Bool().Draw(r, "truncate")}
				ours, theirs := writeBoth(f, dir, host, name, mode, data, offset)
				agree(r, ours, theirs)
			},
		})
		agreeOnFiles(r, dir, host)
	})
}

func agreeOnFiles(t interface{ Fatalf(string, ...any) }, dir *Node, host string) {
	ours := map[string][]byte{}
	dir.Changed(func(name string, data []byte) { ours[name] = data })

	theirs := map[string][]byte{}
	err := fs.WalkDir(os.DirFS(host), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			theirs[name], err = os.ReadFile(host + name)
		}
		return err
	})
	if err != nil || !maps.EqualFunc(ours, theirs, bytes.Equal) {
		t.Fatalf("ours: %q; the host's: %q, %v", ours, theirs, err)
	}
}

func plus(a, b Quota) Quota { return Quota{Bytes: a.Bytes + b.Bytes, Nodes: a.Nodes + b.Nodes} }

// held is how much of the quota a node, and all that is beneath it, should take.
func held(n *Node) Quota {
	var sum Quota
	if n.own {
		sum = Quota{Bytes: int64(len(n.data)), Nodes: 1}
	}
	for _, child := range n.children {
		sum = plus(sum, held(child))
	}
	return sum
}

func TestTheQuotaIsExactAndInputsAreNeverWritten(t *testing.T) {
	odd := rapid.SampledFrom([]string{"..", "../..", "/", "/work/a", "../new", ".", "a/", "a/../b", ""})
	wild := rapid.OneOf(names, odd)
	rapid.Check(t, func(r *rapid.T) {
		quota := Quota{Bytes: 100, Nodes: 5}
		input := []byte("the host's own bytes")
		f, dir := newWithFolder(r, quota)
		if err := f.AddInput("work/a", bytes.NewReader(input), int64(len(input))); err != nil {
			r.Fatal(err)
		}
		r.Repeat(map[string]func(*rapid.T){
			"mkdir":   func(r *rapid.T) { _ = f.Mkdir(dir, wild.Draw(r, "name")) },
			"remove":  func(r *rapid.T) { _ = f.Remove(dir, wild.Draw(r, "name"), rapid.Bool().Draw(r, "folder")) },
			"symlink": func(r *rapid.T) { _ = f.Symlink(wild.Draw(r, "target"), dir, wild.Draw(r, "name")) },
			"rename":  func(r *rapid.T) { _ = f.Rename(dir, wild.Draw(r, "from"), dir, wild.Draw(r, "to")) },
			"write": func(r *rapid.T) {
				mode := Mode{Write: true, Create: true, Follow: true, Truncate: rapid.Bool().Draw(r, "truncate")}
				data := make([]byte, rapid.IntRange(0, 60).Draw(r, "size"))
				_ = write(f, dir, wild.Draw(r, "name"), mode, data, rapid.Int64().Draw(r, "offset"))
			},
			// rapid calls this one after each of the others.
			"": func(r *rapid.T) {
				used := held(f.root)
				if f.free.Bytes < 0 || f.free.Nodes < 0 || plus(used, f.free) != quota {
					r.Fatalf("%+v is used and %+v free", used, f.free)
				}
				if len(f.root.children) != 1 || string(input) != "the host's own bytes" {
					r.Fatal("something outside the folder changed")
				}
			},
		})
	})
}
