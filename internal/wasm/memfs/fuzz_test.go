package memfs

import (
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// within maps a text onto an alphabet, so that every mutation has a meaning.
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
		ours := New(Quota{Bytes: 1 << 20, Nodes: 1 << 10})
		_ = ours.AddFolder("work")
		dir := ours.root.children["work"]
		host := t.TempDir() + "/"

		lines := strings.Split(script, "\n")
		for i, line := range lines[:min(len(lines), 50)] {
			words := append(strings.Fields(line), "a", "a", "a")
			operation := within("drulmwx", words[0])[:1]
			a := within("abc/.", words[1])
			b := within("abc/.", words[2])
			if strings.Contains(a+" "+b, "..") || a[0] == '/' || b[0] == '/' || len(line) > 200 {
				continue // No path or link may lead out of the host's folder.
			}

			var got, want error
			switch operation {
			case "d":
				got = ours.Mkdir(dir, a)
				want = syscall.Mkdir(host+a, 0o700)
			case "r":
				got = ours.Remove(dir, a, true)
				want = syscall.Rmdir(host + a)
			case "u":
				got = ours.Remove(dir, a, false)
				want = syscall.Unlink(host + a)
			case "l":
				got = ours.Symlink(a, dir, b)
				want = syscall.Symlink(a, host+b)
			case "m":
				got = ours.Rename(dir, a, dir, b)
				want = syscall.Rename(host+a, host+b)
			case "w", "x":
				mode := Mode{Write: true, Create: true, Follow: true, Exclusive: operation == "x"}
				got, want = writeBoth(ours, dir, host, a, mode, []byte{byte(i)}, int64(i%3))
			}
			if (got == nil) != (want == nil) {
				t.Fatalf("line %d, with %q and %q, gives %v, and on Linux %v", i+1, a, b, got, want)
			}
		}
		agreeOnFiles(t, dir, host)
	})
}
