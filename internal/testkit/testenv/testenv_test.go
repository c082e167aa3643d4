package testenv

import (
	"errors"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoAddressIsGivenTwice(t *testing.T) {
	given := map[string]bool{}
	for range 100 {
		address := Address()
		if given[address] {
			t.Fatalf("%s was given twice", address)
		}
		given[address] = true
	}
}

func TestAProcessCanBeKilledAndStartedAgain(t *testing.T) {
	p := &Process{
		Command: []string{"sh", "-c", "echo $WORD; exec sleep 600"},
		Env:     []string{"WORD=up"},
		Log:     filepath.Join(t.TempDir(), "log"),
	}
	for starts := 1; starts <= 2; starts++ {
		if err := p.Start(); err != nil {
			t.Fatal(err)
		}
		logged := Eventually(func() bool { return p.Said() == strings.Repeat("up\n", starts) })
		p.Kill()
		if !logged {
			t.Fatalf("the log is %q", p.Said())
		}
	}
}

// startEcho returns the address of a server that sends its first client's bytes back.
func startEcho(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if client, err := listener.Accept(); err == nil {
			defer client.Close()
			_, _ = io.Copy(client, client)
		}
	}()
	return listener.Addr().String()
}

func TestAWireCarriesDropsAndBreaks(t *testing.T) {
	wire := NewWire(t, "nats://"+startEcho(t))
	client, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(wire.URL, "nats://"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	heard := make([]byte, 3)
	_, _ = io.WriteString(client, "one")
	if _, err := io.ReadFull(client, heard); err != nil || string(heard) != "one" {
		t.Fatalf("the client heard %q, %v", heard, err)
	}

	wire.Deaf.Store(true)
	_, _ = io.WriteString(client, "two")
	if !Eventually(func() bool { return wire.Dropped.Load() == 3 }) {
		t.Fatalf("%d bytes were dropped", wire.Dropped.Load())
	}

	wire.Cut()
	if n, err := client.Read(heard); !errors.Is(err, io.EOF) {
		t.Errorf("after the cut the client heard %q, %v", heard[:n], err)
	}
}
