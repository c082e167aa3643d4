//go:build soak

package soak

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestKill9(t *testing.T) {
	l := startLoad(newDeployment(t, optionalDocker(t)))
	stopClients := l.startClients()
	for round := range size(3, 12) {
		// Most rounds do not wait, so that some kills find the server filling its pool.
		if round%4 == 0 {
			l.awaitProgress()
		}
		time.Sleep(rand.N(time.Second))

		killed := l.beginFault(noReply)
		if round%2 == 0 {
			l.suspendChildren()
		}
		l.signal(syscall.SIGKILL)
		l.awaitEffect(killed, 1)
		l.start()
		l.endFault(killed)
	}
	l.awaitProgress()
	stopClients()
	l.awaitCleanup()
	l.finalCheck()
}

func dockerIsDown(k kind, err error) bool {
	return k == containerRuns && strings.HasPrefix(err.Error(), "unavailable: ") && says(err, "Docker")
}

func TestARestartOfDocker(t *testing.T) {
	l := startLoad(newDeployment(t, testenv.DockerAlone(t)))
	stopClients := l.startClients()
	for range size(1, 3) {
		l.awaitProgress()

		outage := l.beginFault(dockerIsDown)
		if output, err := testenv.Script("restart"); err != nil {
			t.Fatal(output, err)
		}
		l.awaitEffect(outage, 1)
		l.endFault(outage)
	}
	l.awaitProgress()
	stopClients()
	l.awaitCleanup()
	l.finalCheck()
}

// awaitCleanup waits until nothing is left of containers but the pool.
func (d *deployment) awaitCleanup() {
	d.t.Helper()
	d.until(func() error {
		containers := d.containers()
		folders, _ := filepath.Glob(filepath.Join(d.runtimeDir, "staging", "*"))
		if len(containers) != d.idleContainers() || len(folders) > d.idleContainers() {
			return fmt.Errorf("there are %d containers and %d folders of inputs: %+v",
				len(containers), len(folders), containers)
		}
		return nil
	})
}
