package outdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

// No names write outside the folder, by way of a link in it or not, or replace an input.
func FuzzSave(f *testing.F) {
	f.Add("a/b.txt\ninput.csv\ninput.new.csv")
	f.Add("../x\nup/x\nlink\n./input.csv\na/../input.csv\n/x\nup")
	f.Fuzz(func(t *testing.T, names string) {
		top := t.TempDir()
		folder := filepath.Join(top, "1", "2", "3", "out")
		input := filepath.Join(folder, "input.csv")
		outside := filepath.Join(folder, "..", "outside")
		dir, err := Open(folder)
		if err != nil {
			t.Fatal(err)
		}
		defer dir.Close()
		err = errors.Join(
			os.WriteFile(input, nil, 0o600),
			os.WriteFile(outside, nil, 0o600),
			os.Symlink("..", filepath.Join(folder, "up")),
			os.Symlink(outside, filepath.Join(folder, "link")),
		)
		if err != nil {
			t.Fatal(err)
		}

		_, _ = dir.Save(filesNamed(names, folder), []string{input})

		err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			inside := strings.HasPrefix(path, folder+"/")
			above := strings.HasPrefix(folder+"/", path+"/")
			switch {
			case path == input || path == outside:
				if content, _ := os.ReadFile(path); len(content) > 0 {
					t.Errorf("%s was written", path)
				}
			case inside && entry.IsDir():
				return fs.SkipDir
			case !inside && !above:
				t.Errorf("%s was made", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

// filesNamed returns a file for each line. Even if Save fails to confine them, all stay in the test's own folder.
func filesNamed(lines, folder string) []mayfly.ResultFile {
	var files []mayfly.ResultFile
	for name := range strings.SplitSeq(lines, "\n") {
		if strings.HasPrefix(name, "/") {
			name = folder + "/../" + name
		}
		if levelsUp := strings.Count(name, "..") + strings.Count(name, "up"); levelsUp <= 3 {
			files = append(files, mayfly.ResultFile{Name: name, Data: []byte("made")})
		}
	}
	return files
}
