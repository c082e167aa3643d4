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
		input, outside := filepath.Join(folder, "input.csv"), filepath.Join(folder, "..", "outside")
		dir, err := Open(folder)
		if err := errors.Join(err, os.WriteFile(input, nil, 0o600), os.WriteFile(outside, nil, 0o600),
			os.Symlink("..", filepath.Join(folder, "up")), os.Symlink(outside, filepath.Join(folder, "link"))); err != nil {
			t.Fatal(err)
		}
		defer dir.Close()
		var files []mayfly.ResultFile
		for name := range strings.SplitSeq(names, "\n") {
			if strings.HasPrefix(name, "/") {
				name = folder + "/../" + name
			}
			if strings.Count(name, "..")+strings.Count(name, "up") <= 3 { // so that even a failure stays in the test's own folder
				files = append(files, mayfly.ResultFile{Name: name, Data: []byte("made")})
			}
		}
		_, _ = dir.Save(files, []string{input})
		err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			switch content, _ := os.ReadFile(path); {
			case path == input || path == outside:
				if len(content) > 0 {
					t.Errorf("%s was written", path)
				}
			case strings.HasPrefix(path, folder+"/") && entry.IsDir():
				return fs.SkipDir
			case !strings.HasPrefix(folder+"/", path+"/") && !strings.HasPrefix(path, folder+"/"):
				t.Errorf("%s was made", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}
