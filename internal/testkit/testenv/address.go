package testenv

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// Tests take their ports from this range.
const (
	firstPort = 21000
	portCount = 1000
)

// claims keeps the locks on the ports that this process has been given, so that none is collected.
var claims sync.Map

// Address returns one on loopback that stays free while its user is restarted: the
// kernel gives out only higher ports, and other tests respect the lock on it.
func Address() string {
	dir := filepath.Join(os.TempDir(), fmt.Sprint("mayfly-ports-", os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		panic(err)
	}
	for {
		address := fmt.Sprint("127.0.0.1:", firstPort+rand.IntN(portCount))
		lock := flock.New(filepath.Join(dir, port(address)))
		ours, err := lock.TryLock()
		if err != nil {
			panic(err)
		}
		if !ours {
			continue
		}
		claims.Store(address, lock)
		if isFree(address) {
			return address
		}
	}
}

func isFree(address string) bool {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return false
	}
	return listener.Close() == nil
}
