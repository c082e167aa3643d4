package main

import (
	"os"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// benchCluster measures what NATS adds, as a store and as the way to a worker.
func benchCluster() {
	one := startNATS(1)
	defer one.Kill()
	three := startNATS(3)
	defer three.Kill()

	reportStores(one, three)
	reportAuditTrail(three)
	reportRoundTrip(three)
	if hasDocker() {
		reportRemoteContainer(three)
	}
}

func startNATS(servers int) *testenv.NATS {
	dir := must(os.MkdirTemp(scratch, "nats-"))
	return must(testenv.NewNATS(dir, servers))
}

func dial(url, name string) *natsconn.Conn {
	return must(natsconn.Connect(natsconn.Options{URL: url, Name: name}))
}

// joining returns the setting with which a server uses the NATS.
func joining(nats *testenv.NATS) string {
	return "MAYFLY_CLUSTER_NATS_URL=" + nats.URL()
}

// processorTimeDuring returns what the processes used while the work was done.
func processorTimeDuring(processes []*testenv.Process, work func()) time.Duration {
	before := processorTime(processes...)
	work()
	return processorTime(processes...) - before
}
