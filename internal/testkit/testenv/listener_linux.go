package testenv

import (
	"errors"
	"net"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const outsidePort = 8080

// Outside returns the address and port of a TCP and a UDP listener that is not on
// loopback, in a network namespace made for it. The test fails if either hears anything.
func Outside(t *testing.T) (host string, port int) {
	address := net.IPv4(198, 51, 100, 7).To4() // reserved for documentation
	var stream *net.TCPListener
	var packets *net.UDPConn
	made := make(chan error)
	go func() {
		runtime.LockOSThread() // It is never unlocked, so the thread ends with this goroutine.
		err := isolate(address)
		if err == nil {
			stream, err = net.ListenTCP("tcp", &net.TCPAddr{IP: address, Port: outsidePort})
		}
		if err == nil {
			packets, err = net.ListenUDP("udp", &net.UDPAddr{IP: address, Port: outsidePort})
		}
		made <- err
	}()
	if err := <-made; err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = stream.SetDeadline(time.Now().Add(20 * time.Millisecond))
		_, accepted := stream.Accept()
		_ = packets.SetDeadline(time.Now().Add(20 * time.Millisecond))
		_, read := packets.Read(make([]byte, 1))
		err := errors.Join(stream.Close(), packets.Close())
		if accepted == nil || read == nil || err != nil {
			t.Errorf("the listeners heard something: %v, %v, %v", accepted, read, err)
		}
	})
	return address.String(), outsidePort
}

// isolate moves this thread into a new network namespace, which has only the address.
func isolate(address net.IP) error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo")
	if err := request.SetInet4Addr(address); err != nil {
		return err
	}
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFADDR, request); err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
