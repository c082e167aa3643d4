package seal

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBothWaysOfSealingCanBeRead(t *testing.T) {
	written := filepath.Join(t.TempDir(), "written")
	check(t, Write(written, []byte("content")))

	added := filepath.Join(t.TempDir(), "added")
	check(t, os.WriteFile(added, []byte("content"), 0o600))
	check(t, Add(added))

	for _, path := range []string{written, added} {
		content, ok := Read(path)
		if !ok || string(content) != "content" || !Intact(path) {
			t.Errorf("%s: read %q, %v", path, content, ok)
		}
	}
}

func TestDamageIsFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sealed")
	expectRefusal := func(what string) {
		t.Helper()
		_, ok := Read(path)
		if ok || Intact(path) {
			t.Errorf("%s passed for sound", what)
		}
	}
	expectRefusal("a missing file")

	check(t, Write(path, []byte("content")))
	sound, err := os.ReadFile(path)
	check(t, err)
	for i := range sound {
		changed := slices.Clone(sound)
		changed[i]++
		check(t, os.WriteFile(path, changed, 0o644))
		expectRefusal("a file with a changed byte")

		check(t, os.WriteFile(path, sound[:i], 0o644))
		expectRefusal("a file that is cut short")
	}
}
