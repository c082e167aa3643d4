package recipe

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mayfly-sandbox/mayfly/assets"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recipeFiles returns a copy of the real recipes, for a test to edit.
func recipeFiles(t *testing.T) fstest.MapFS {
	t.Helper()
	files := fstest.MapFS{}
	check(t, fs.WalkDir(assets.Recipes(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(assets.Recipes(), name)
		files[name] = &fstest.MapFile{Data: content}
		return err
	}))
	return files
}

func idAmong(t *testing.T, recipe *Recipe, files fs.FS) string {
	t.Helper()
	var parentID string
	if recipe.parent != nil {
		parentID = idAmong(t, recipe.parent, files)
	}
	id, err := recipe.hash(files, parentID)
	check(t, err)
	return id
}

// changedRecipes names the recipes whose ID is another once the file has the content.
func changedRecipes(t *testing.T, files fstest.MapFS, name, content string) string {
	t.Helper()
	edited := maps.Clone(files)
	edited[name] = &fstest.MapFile{Data: []byte(content)}
	var changed []string
	for _, recipe := range []*Recipe{Base, Data, Image} {
		if idAmong(t, recipe, edited) != recipe.ID() {
			changed = append(changed, recipe.Folder)
		}
	}
	return strings.Join(changed, " ")
}

func TestACommentChangesNoID(t *testing.T) {
	files := recipeFiles(t)
	for name, file := range files {
		edited := "# Don't \"mind\" this.\n\n" + string(file.Data) + "\n# Nor this.\n"
		switch path.Ext(name) {
		case ".c", ".h":
			edited = "// Don't \"mind\" this.\n\n" + string(file.Data) + "/* Nor\n   this. */\n"
		case ".patch":
			edited = "Another reason.\n\n" + string(file.Data)
		}
		if changed := changedRecipes(t, files, name, edited); changed != "" {
			t.Errorf("a comment in %s changes the ID of %s", name, changed)
		}
	}
}

func TestAnEditChangesTheIDOfEachRecipeThatReadsTheFile(t *testing.T) {
	sharedWithImage := []string{"base/common.sh", "base/sources.sh", "base/toolchain.sh"}
	files := recipeFiles(t)
	for name, file := range files {
		want, _, _ := strings.Cut(name, "/")
		if want == "base" {
			want = "base data"
		}
		if slices.Contains(sharedWithImage, name) || strings.HasPrefix(name, "base/columns") {
			want = "base data image"
		}
		if changed := changedRecipes(t, files, name, string(file.Data)+"x\n"); changed != want {
			t.Errorf("an edit to %s changes the ID of %q, want %q", name, changed, want)
		}
	}
	if changed := changedRecipes(t, files, "data/patches/numpy/99-new.patch", ""); changed != "data" {
		t.Errorf("a new file changes the ID of %q", changed)
	}
}

func TestEveryPatchOpensWithItsReason(t *testing.T) {
	for name, file := range recipeFiles(t) {
		if path.Ext(name) != ".patch" {
			continue
		}
		reason := bytes.TrimSuffix(file.Data, withoutReason(file.Data))
		if !bytes.HasSuffix(reason, []byte(".\n\n")) {
			t.Errorf("%s opens with %q", name, reason)
		}
	}
}

func TestUnpackReplacesWhatWasThere(t *testing.T) {
	folder := t.TempDir()
	check(t, os.Mkdir(filepath.Join(folder, "base"), 0o755))
	check(t, os.WriteFile(filepath.Join(folder, "base/stale.c"), []byte("int stale;\n"), 0o600))

	check(t, Unpack(folder))
	if id := idAmong(t, Data, os.DirFS(folder)); id != Data.ID() {
		t.Errorf("the unpacked recipe has the ID %q, want %q", id, Data.ID())
	}
}

// Every start of mayfly pays for this.
func BenchmarkID(b *testing.B) {
	for b.Loop() {
		if _, err := Base.hash(assets.Recipes(), ""); err != nil {
			b.Fatal(err)
		}
	}
}
