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

var names = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3), func(parts []string) string { return strings.Join(parts, "/") })

func newWorld(t *rapid.T, quota Quota) (*FS, *Node) {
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

func TestItAgreesWithTheHostsFileSystem(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		f, dir := newWorld(r, Quota{1 << 20, 1000})
		host := t.TempDir() + "/"
		agree := func(r *rapid.T, ours, theirs error) {
			if (ours == nil) != (theirs == nil) {
				r.Fatalf("ours: %v; the host's: %v", ours, theirs)
			}
		}
		r.Repeat(map[string]func(*rapid.T){
			"mkdir": func(r *rapid.T) { n := names.Draw(r, "name"); agree(r, f.Mkdir(dir, n), os.Mkdir(host+n, 0o700)) },
			"rmdir": func(r *rapid.T) { n := names.Draw(r, "name"); agree(r, f.Remove(dir, n, true), syscall.Rmdir(host+n)) },
			"unlink": func(r *rapid.T) {
				n := names.Draw(r, "name")
				agree(r, f.Remove(dir, n, false), syscall.Unlink(host+n))
			},
			"symlink": func(r *rapid.T) {
				target, n := names.Draw(r, "target"), names.Draw(r, "name")
				agree(r, f.Symlink(target, dir, n), os.Symlink(target, host+n))
			},
			"rename": func(r *rapid.T) {
				from, to := names.Draw(r, "from"), names.Draw(r, "to")
				agree(r, f.Rename(dir, from, dir, to), syscall.Rename(host+from, host+to))
			},
			"write": func(r *rapid.T) {
				n, data, offset := names.Draw(r, "name"), rapid.SliceOf(rapid.Byte()).Draw(r, "data"), rapid.Int64Range(0, 20).Draw(r, "offset")
				mode, flags := Mode{Write: true, Create: true, Follow: true, Truncate: rapid.Bool().Draw(r, "truncate")}, os.O_WRONLY|os.O_CREATE
				if mode.Truncate {
					flags |= os.O_TRUNC
				}
				file, err := os.OpenFile(host+n, flags, 0o600)
				if err == nil {
					_, err = file.WriteAt(data, offset)
					err = errors.Join(err, file.Close())
				}
				agree(r, write(f, dir, n, mode, data, offset), err)
			},
		})
		agreeOnFiles(r, dir, host)
	})
}

func agreeOnFiles(t interface{ Fatalf(string, ...any) }, dir *Node, host string) {
	ours, theirs := map[string][]byte{}, map[string][]byte{}
	dir.Changed(func(name string, data []byte) { ours[name] = data })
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

func held(n *Node) (sum Quota) {
	if n.own {
		sum = Quota{int64(len(n.data)), 1}
	}
	for _, child := range n.children {
		below := held(child)
		sum = Quota{sum.Bytes + below.Bytes, sum.Nodes + below.Nodes}
	}
	return sum
}

func TestTheQuotaIsExactAndInputsAreNeverWritten(t *testing.T) {
	wild := rapid.OneOf(names, rapid.SampledFrom([]string{"..", "../..", "/", "/work/a", "../new", ".", "a/", "a/../b", ""}))
	rapid.Check(t, func(r *rapid.T) {
		quota, input := Quota{100, 5}, []byte("the host's own bytes")
		f, dir := newWorld(r, quota)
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
				_ = write(f, dir, wild.Draw(r, "name"), mode, make([]byte, rapid.IntRange(0, 60).Draw(r, "size")), rapid.Int64().Draw(r, "offset"))
			},
			"": func(r *rapid.T) {
				used := held(f.root)
				if f.free.Bytes < 0 || f.free.Nodes < 0 || (Quota{used.Bytes + f.free.Bytes, used.Nodes + f.free.Nodes}) != quota {
					r.Fatalf("%+v is used and %+v free", used, f.free)
				}
				if len(f.root.children) != 1 || string(input) != "the host's own bytes" {
					r.Fatal("something outside the folder changed")
				}
			},
		})
	})
}
