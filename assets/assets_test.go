package assets_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/assets"
)

// The embed directive silently leaves out a file whose name starts with an underscore or a
// dot, and a file in a folder that its patterns do not reach.
func TestEveryFileIsEmbedded(t *testing.T) {
	expectEmbedded(t, "recipes", func(name string) error {
		_, err := fs.Stat(assets.Recipes(), name)
		return err
	})
	expectEmbedded(t, "runner", func(name string) error {
		if !strings.HasSuffix(name, ".py") {
			return nil
		}
		_, err := fs.Stat(assets.Runner(), "runner/"+name)
		return err
	})
}

// expectEmbedded calls find with each source file under the folder.
func expectEmbedded(t *testing.T, folder string, find func(name string) error) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "__pycache__":
			return fs.SkipDir
		case entry.IsDir(), entry.Name() == ".DS_Store":
			return nil
		default:
			return find(name)
		}
	})
	if err != nil {
		t.Errorf("%s: %v", folder, err)
	}
}
