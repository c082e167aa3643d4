//go:build compat

package compat

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestABackupOfTheReleasedStore(t *testing.T) {
	released := releasedStore(t)
	readDatabase := func() []byte {
		content, err := os.ReadFile(filepath.Join(released.storeDir, "mayfly.db"))
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	before := readDatabase()
	restored := restoreCopyOf(released)
	if !bytes.Equal(readDatabase(), before) {
		t.Error("the backup changed the database, which a released server may have open")
	}
	checkStore(restored, "store.txt")
}

func TestABackupOfTheReleasedCluster(t *testing.T) {
	checkStore(restoreCopyOf(releasedCluster(t)), "jetstream.txt")
}

// restoreCopyOf returns a new install, whose embedded store is restored from a backup of another's store.
func restoreCopyOf(m *install) *install {
	file := filepath.Join(m.t.TempDir(), "backup.tar.gz")
	m.run("backup", file)
	restored := newInstall(m.t).with(neverExpire...)
	restored.run("restore", file)
	return restored
}
