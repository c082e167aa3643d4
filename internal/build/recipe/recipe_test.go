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

func contentsAmong(t *testing.T, recipe *Recipe, files fs.FS) contents {
	t.Helper()
	var parent contents
	if recipe.parent != nil {
		parent = contentsAmong(t, recipe.parent, files)
	}
	read, err := recipe.read(files, parent)
	check(t, err)
	return read
}

func withFile(files fstest.MapFS, name, content string) fstest.MapFS {
	edited := maps.Clone(files)
	edited[name] = &fstest.MapFile{Data: []byte(content)}
	return edited
}

// changedRecipes names the recipes whose ID is another among the files.
func changedRecipes(t *testing.T, files fs.FS) string {
	t.Helper()
	var changed []string
	for _, recipe := range []*Recipe{Base, Data, Science, Image} {
		if contentsAmong(t, recipe, files).id != recipe.ID() {
			changed = append(changed, recipe.Folder)
		}
	}
	return strings.Join(changed, " ")
}

// changedPackages names the packages whose ID is another among the files.
func changedPackages(t *testing.T, files fs.FS) []string {
	t.Helper()
	var changed []string
	for i, p := range contentsAmong(t, Science, files).packages {
		if p.ID != Science.Packages()[i].ID {
			changed = append(changed, p.Name)
		}
	}
	return changed
}

func TestACommentChangesNoID(t *testing.T) {
	files := recipeFiles(t)
	for name, file := range files {
		edited := "# Don't \"mind\" this.\n\n" + string(file.Data) + "\n# Nor this.\n"
		switch path.Ext(name) {
		case ".c", ".cpp", ".h":
			edited = "// Don't \"mind\" this.\n\n" + string(file.Data) + "/* Nor\n   this. */\n"
		case ".patch":
			edited = "Another reason.\n\n" + string(file.Data)
		case ".pc": // It is installed as it is, so its comments are part of a package's output.
			continue
		}
		if !bytes.Equal(withoutComments(path.Base(name), []byte(edited)), withoutComments(path.Base(name), file.Data)) {
			t.Errorf("a comment in %s counts as code", name)
		}
	}

	const script = "common/common.sh"
	remarked := withFile(files, script, "# A remark.\n"+string(files[script].Data))
	if changed := changedRecipes(t, remarked); changed != "" {
		t.Errorf("a comment changes the ID of %s", changed)
	}
}

func TestAnEditChangesTheIDOfEachRecipeThatReadsTheFile(t *testing.T) {
	files := recipeFiles(t)
	for name, want := range map[string]string{
		"common/sources.sh":                   "base data science image",
		"common/package.sh":                   "base data science",
		"runtime/pack.py":                     "base data science",
		"base/embed.c":                        "base data science",
		"base/columns.c":                      "base data science image",
		"packages/cpython/sources.lock":       "base data science",
		"porting/cc.sh":                       "data science",
		"packages/numpy/patches/99-new.patch": "data science",
		"packages/scipy/build.sh":             "science",
		"image/requirements.txt":              "image",
	} {
		if changed := changedRecipes(t, withFile(files, name, "x\n")); changed != want {
			t.Errorf("an edit to %s changes the ID of %q, want %q", name, changed, want)
		}
	}
}

func TestAnEditToAPackageChangesOnlyItsOwnID(t *testing.T) {
	files := recipeFiles(t)
	for _, p := range Science.Packages() {
		changed := changedPackages(t, withFile(files, "packages/"+p.Name+"/new.c", "x\n"))
		if !slices.Equal(changed, []string{p.Name}) {
			t.Errorf("an edit to %s changes the ID of %q", p.Name, changed)
		}
	}
	if changed := changedPackages(t, withFile(files, "base/embed.c", "x\n")); changed != nil {
		t.Errorf("an edit to what is linked last changes the ID of %q", changed)
	}
}

func TestEveryPackageIsListedAfterWhatItNeeds(t *testing.T) {
	var listed []string
	for _, p := range Science.Packages() {
		for _, need := range p.Needs {
			if !slices.Contains(listed, need) {
				t.Errorf("%s needs %s, which is not listed before it", p.Name, need)
			}
		}
		listed = append(listed, p.Name)
	}

	folders, err := fs.ReadDir(assets.Recipes(), "packages")
	check(t, err)
	for _, folder := range folders {
		if !slices.Contains(listed, folder.Name()) {
			t.Errorf("no runtime has the package %s", folder.Name())
		}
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
	if id := contentsAmong(t, Science, os.DirFS(folder)).id; id != Science.ID() {
		t.Errorf("the unpacked recipe has the ID %q, want %q", id, Science.ID())
	}
}

// Every start of mayfly pays for this.
func BenchmarkID(b *testing.B) {
	for b.Loop() {
		if _, err := Base.read(assets.Recipes(), contents{}); err != nil {
			b.Fatal(err)
		}
	}
}
