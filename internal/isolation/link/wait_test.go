//go:build linux

package link

import (
	"syscall"
	"testing"
	"time"
)

func withoutSpareDescriptors(t *testing.T) {
	t.Helper()
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &before); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 3, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &before) })
}

func TestALongWaitNeedsNoSpareDescriptor(t *testing.T) {
	conn, theirs, err := Pair()
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	time.AfterFunc(50*briefly, func() { _, _ = theirs.WriteString("late") })
	withoutSpareDescriptors(t)

	buffer := make([]byte, 10)
	n, err := conn.socket.Read(buffer)
	if err != nil || string(buffer[:n]) != "late" {
		t.Errorf("read %q, %v", buffer[:n], err)
	}

	// Such a wait still ends when the socket is closed.
	time.AfterFunc(50*briefly, func() { _ = conn.Close() })
	if _, err := conn.socket.Read(buffer); err == nil {
		t.Error("a closed socket was read")
	}
}
