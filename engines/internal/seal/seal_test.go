package seal

import (
	"io"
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

// stream is Read by way of a Reader.
func stream(path string) (content []byte, ok bool) {
	reader, err := Open(path)
	if err != nil {
		return nil, false
	}
	defer reader.Close()
	content, err = io.ReadAll(reader)
	return content, err == nil
}

func TestBothWaysOfReadingGiveWhatWasWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "written")
	check(t, Write(path, []byte("content")))
	for _, read := range []func(string) ([]byte, bool){Read, stream} {
		if content, ok := read(path); !ok || string(content) != "content" {
			t.Errorf("read %q, %v", content, ok)
		}
	}
}

func TestOnlyTheEndsAreSealed(t *testing.T) {
	const content, length = "0123456789", 3
	path := filepath.Join(t.TempDir(), "added")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	check(t, AddToEnds(path, length))
	sound, err := os.ReadFile(path)
	check(t, err)
	for i := range sound {
		changed := slices.Clone(sound)
		changed[i]++
		check(t, os.WriteFile(path, changed, 0o644))
		if inMiddle := i >= length && i < len(content)-length; EndsIntact(path, length) != inMiddle {
			t.Errorf("with byte %d changed, the seal is intact: %v", i, !inMiddle)
		}

		check(t, os.WriteFile(path, sound[:i], 0o644))
		if EndsIntact(path, length) {
			t.Errorf("its first %d bytes passed for sound", i)
		}
	}
}

func TestDamageIsFound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sealed")
	expectRefusal := func(what string) {
		t.Helper()
		_, ok := Read(path)
		_, streamed := stream(path)
		if ok || streamed {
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
