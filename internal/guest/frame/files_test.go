package frame

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// clashes reports whether a file has the name of an earlier one, or would be inside it.
func clashes(file engines.File, earlier []engines.File) bool {
	return slices.ContainsFunc(earlier, func(other engines.File) bool {
		return strings.HasPrefix(file.Name+"/", other.Name+"/")
	})
}

func TestForgedFilesStayWithinLimits(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "b", "a/b", "a/b/c", "../x", "/x", "", ".", "a//b", "\xff", "n\x00"})
	rapid.Check(t, func(t *rapid.T) {
		files := NewFiles(engines.Limits{WrittenBytes: 20, WrittenFiles: 2})
		t.Repeat(map[string]func(*rapid.T){
			"begin": func(t *rapid.T) { files.Begin(name.Draw(t, "name")) },
			"add":   func(t *rapid.T) { files.Add(make([]byte, rapid.IntRange(0, 9).Draw(t, "size"))) },
		})

		all, _ := files.All()
		size := 0
		for i, file := range all {
			size += len(file.Data)
			if !fs.ValidPath(file.Name) || clashes(file, all[:i]) || i >= 2 || size > 20 {
				t.Fatalf("%q", all)
			}
		}
	})
}

// Each line is a name and a content. What is kept could be written into one folder, and
// nothing is dropped in silence.
func FuzzFiles(f *testing.F) {
	f.Add("a=1\nb/c=22\nb/d=")
	f.Add("a=1\na/b/c=2")
	f.Add("a=1\na/b=2\n../x=3\n/x\na=4\nbig=123456789012345678901")

	f.Fuzz(func(t *testing.T, script string) {
		files := NewFiles(engines.Limits{WrittenBytes: 20, WrittenFiles: 3})
		lines := strings.Split(script, "\n")
		for _, line := range lines {
			name, content, _ := strings.Cut(line, "=")
			files.Begin(name)
			for piece := range slices.Chunk([]byte(content), 3) {
				files.Add(piece)
			}
		}

		all, complete := files.All()
		var size, nameParts int
		for i, file := range all {
			size += len(file.Data)
			nameParts += 1 + strings.Count(file.Name, "/")

			sent := slices.Contains(lines, file.Name+"="+string(file.Data)) ||
				len(file.Data) == 0 && slices.Contains(lines, file.Name)
			valid := fs.ValidPath(file.Name) && file.Name != "." && !strings.Contains(file.Name, "\x00")
			if !sent || !valid || clashes(file, all[:i]) {
				t.Fatalf("it kept %q", all)
			}
		}
		if size > 20 || len(all) > 3 || complete != (len(all) == len(lines)) {
			t.Fatalf("it kept %q, which is complete: %v", all, complete)
		}
		if files.bytes <= 20 && len(files.names) > nameParts {
			t.Fatalf("refused names take memory: %v", files.names)
		}
	})
}
