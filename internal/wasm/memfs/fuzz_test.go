package memfs

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// within gives every mutation a meaning.
func within(alphabet, text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(alphabet, r) {
			return r
		}
		return rune(alphabet[int(r)%len(alphabet)])
	}, text)
}

// Each line of a script is an operation and two paths. Linux must refuse the same ones, and
// end with the same files.
func FuzzAgainstLinux(f *testing.F) {
	if runtime.GOOS != "linux" {
		f.Skip("SKIPPED: it needs Linux")
	}
	f.Add("d a\nw a/b\nl a/b c\nw c\nm a b/\nw b//./b\nu c\nr b")
	f.Add("l a a\nw a\nx a\nd b/\nl b/ c\nr c/\nm c/ a\nw c/a/\nu b/.\nm b b/a")
	f.Fuzz(func(t *testing.T, script string) {
		ours, host := New(Quota{1 << 20, 1 << 10}), t.TempDir()+"/"
		_ = ours.AddFolder("work")
		dir := ours.root.children["work"]
		for i, line := range strings.Split(script, "\n")[:min(strings.Count(script, "\n")+1, 50)] {
			words := append(strings.Fields(line), "a", "a", "a")
			a, b, data := within("abc/.", words[1]), within("abc/.", words[2]), []byte{byte(i)}
			if strings.Contains(a+" "+b, "..") || a[0] == '/' || b[0] == '/' || len(line) > 200 {
				continue // so that no path or link leads out of the folder
			}
			var got, want error
			switch operation := within("drulmwx", words[0])[:1]; operation {
			case "d":
				got, want = ours.Mkdir(dir, a), syscall.Mkdir(host+a, 0o700)
			case "r":
				got, want = ours.Remove(dir, a, true), syscall.Rmdir(host+a)
			case "u":
				got, want = ours.Remove(dir, a, false), syscall.Unlink(host+a)
			case "l":
				got, want = ours.Symlink(a, dir, b), syscall.Symlink(a, host+b)
			case "m":
				got, want = ours.Rename(dir, a, dir, b), syscall.Rename(host+a, host+b)
			case "w", "x":
				mode, flags := Mode{Write: true, Create: true, Follow: true, Exclusive: operation == "x"}, os.O_WRONLY|os.O_CREATE
				if mode.Exclusive {
					flags |= os.O_EXCL
				}
				var file *os.File
				if file, want = os.OpenFile(host+a, flags, 0o600); want == nil {
					_, want = file.WriteAt(data, int64(i%3))
					want = errors.Join(want, file.Close())
				}
				got = write(ours, dir, a, mode, data, int64(i%3))
			}
			if (got == nil) != (want == nil) {
				t.Fatalf("line %d, with %q and %q, gives %v, and on Linux %v", i+1, a, b, got, want)
			}
		}
		agreeOnFiles(t, dir, host)
	})
}
