package cpython

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"maps"
	"testing"
	"testing/fstest"
)

func TestAFolderOfTheArchiveIsListedAndRead(t *testing.T) {
	var content bytes.Buffer
	writer := zip.NewWriter(&content)
	err := writer.AddFS(fstest.MapFS{
		"usr/lib/a.py": {Data: []byte("a = 1")},
		"usr/empty":    {},
		"usrs/other":   {Data: []byte("other")},
	})
	if err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(content.Bytes()), int64(content.Len()))
	if err != nil {
		t.Fatal(err)
	}
	usr, err := fs.Sub(newZipFolder(archive), "usr")
	if err != nil {
		t.Fatal(err)
	}

	if err := fstest.TestFS(usr, "lib/a.py", "empty"); err != nil {
		t.Error(err)
	}
	sizes := maps.Collect(usr.(zipFolder).Sizes())
	if !maps.Equal(sizes, map[string]int64{"lib/a.py": 5, "empty": 0}) {
		t.Errorf("it lists %v", sizes)
	}
}
