//go:build soak

package soak

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

const diskIsFull = "the store's disk is full"

// Runs are refused with the reason while the disk is full, and all is well once it is not.
func TestAFullDisk(t *testing.T) {
	disk := mountSmallDisk(t)
	d := newDeployment(t, optionalDocker(t))
	d.storeDir = filepath.Join(disk, "store")
	l := startLoad(d)
	stopClients := l.startClients()
	for round := range size(2, 4) {
		l.awaitProgress()
		alsoKill := round%2 == 1
		l.sufferFullDisk(disk, alsoKill)
	}
	l.awaitProgress()
	stopClients()
	l.finalCheck()
}

// sufferFullDisk fills the disk, waits until the clients notice, and frees it. The server is running when it returns.
func (l *load) sufferFullDisk(disk string, alsoKill bool) {
	full := l.beginFault(func(k kind, err error) bool {
		return says(err, diskIsFull) || alsoKill && noReply(k, err)
	})
	defer l.endFault(full)

	filler := fillDisk(l.t, disk, rand.IntN(100))
	// The database goes on for as long as its files have free pages in them.
	l.until(func() error {
		if err := l.do("good/a print"); !says(err, diskIsFull) {
			return errors.Join(errors.New("runs are not refused for the disk"), err, l.err())
		}
		return nil
	})
	l.awaitEffect(full, l.excusedBy(full)+100)

	if alsoKill {
		l.signal(syscall.SIGKILL)
		// It may start or not, but if not it must say why.
		if err := l.tryStart(); err != nil && !says(err, diskIsFull) {
			l.t.Fatal(err)
		}
	}
	l.must(os.Remove(filler))
	if l.server == nil {
		l.start()
	}
}

// mountSmallDisk returns a folder that is a file system of its own.
func mountSmallDisk(t *testing.T) string {
	dir := t.TempDir()
	err := syscall.Mount("mayfly-soak", dir, "tmpfs", 0, "size=128m")
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("SKIPPED: making a file system needs root: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir
}

// fillDisk takes all of a disk's space but some pages, and returns the path of the file that has it.
func fillDisk(t *testing.T, disk string, freePages int) string {
	path := filepath.Join(disk, "filler")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	block := make([]byte, 1<<20)
	written := 0
	for {
		n, err := file.Write(block)
		written += n
		if errors.Is(err, syscall.ENOSPC) {
			break
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := file.Truncate(int64(written - freePages*os.Getpagesize())); err != nil {
		t.Fatal(err)
	}
	return path
}
