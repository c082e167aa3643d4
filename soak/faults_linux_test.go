//go:build soak

package soak

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func noReply(_ kind, err error) bool { return errors.Is(err, errNoReply) }

// felt waits until a fault has failed so many tasks.
func (l *load) felt(excused func() int, count int) {
	l.t.Helper()
	l.until(func() error {
		if l.must(l.err()); excused() < count {
			return errors.New("the fault has had no effect")
		}
		return nil
	})
}

// tidy checks that nothing is left of containers but the pool.
func (l *load) tidy() {
	l.t.Helper()
	l.until(func() error {
		containers, want := l.containers(), map[bool]int{true: pool}[l.hasDocker()]
		folders, _ := filepath.Glob(filepath.Join(l.runtime, "staging", "*", "."))
		if len(containers) != want || len(folders) > want {
			return fmt.Errorf("there are %d containers and %d folders of inputs: %+v", len(containers), len(folders), containers)
		}
		return nil
	})
}

func TestKill9(t *testing.T) {
	l := newLoad(newSite(t, anyDocker(t)).start())
	stop := l.keepUp()
	for round := range size(3, 12) {
		if round%4 == 0 {
			l.thrives()
		}
		time.Sleep(rand.N(time.Second)) // so that some kills find it filling its pool
		l.during(noReply, func(excused func() int) {
			l.signal(syscall.SIGKILL)
			l.felt(excused, 1)
			l.start()
		})
	}
	l.thrives()
	stop()
	l.tidy()
	l.conclude()
}

func TestARestartOfDocker(t *testing.T) {
	l := newLoad(newSite(t, testenv.DockerAlone(t)).start())
	stop := l.keepUp()
	unavailable := func(k kind, err error) bool {
		return k == inContainer && strings.HasPrefix(err.Error(), "unavailable: ") && strings.Contains(err.Error(), "Docker")
	}
	for range size(1, 3) {
		l.thrives()
		l.during(unavailable, func(excused func() int) {
			if out, err := testenv.Script("restart"); err != nil {
				t.Fatal(out, err)
			}
			l.felt(excused, 1)
		})
	}
	l.thrives()
	stop()
	l.tidy()
	l.conclude()
}

// smallDisk returns a folder that is a file system of its own.
func smallDisk(t *testing.T) string {
	dir := t.TempDir()
	if err := syscall.Mount("mayfly-soak", dir, "tmpfs", 0, "size=128m"); err != nil && os.Getenv("CI") == "" {
		t.Skipf("SKIPPED: making a file system needs root: %v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir
}

// fill takes all of a disk's room but some pages, and returns the file that has it.
func fill(t *testing.T, disk string, pages int) string {
	name := filepath.Join(disk, "ballast")
	file, err := os.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var size int64
	for piece := make([]byte, 1<<20); err == nil; {
		var n int
		n, err = file.Write(piece)
		size += int64(n)
	}
	if !errors.Is(err, syscall.ENOSPC) || file.Truncate(size-int64(pages*os.Getpagesize())) != nil {
		t.Fatal(err)
	}
	return name
}

func TestAFullDisk(t *testing.T) {
	disk := smallDisk(t)
	s := newSite(t, anyDocker(t))
	s.store = filepath.Join(disk, "store")
	l := newLoad(s.start())
	stop := l.keepUp()
	const clearly = "the store's disk is full"
	full := func(_ kind, err error) bool { return strings.Contains(err.Error(), clearly) }
	for round := range size(2, 4) {
		l.thrives()
		killed := round%2 == 1
		l.during(func(k kind, err error) bool { return full(k, err) || killed && noReply(k, err) }, func(excused func() int) {
			ballast := fill(t, disk, rand.IntN(100))
			l.until(func() error { // the database goes on for as long as its files have room in them
				if err := l.named("good/a print").do(t.Context(), l); err == nil || !full(inWasm, err) {
					return errors.Join(errors.New("runs are not refused for the disk"), err, l.err())
				}
				return nil
			})
			l.felt(excused, excused()+100)
			var refusal error
			if killed { // it may start or not, but must say why
				l.signal(syscall.SIGKILL)
				if refusal = l.launch(); refusal != nil && !full(inWasm, refusal) {
					t.Fatal(refusal)
				}
			}
			if l.must(os.Remove(ballast)); refusal != nil {
				l.start()
			}
		})
	}
	l.thrives()
	stop()
	l.conclude()
}
