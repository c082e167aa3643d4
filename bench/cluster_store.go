package main

import (
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/state/natsstore"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

const floodRuns = 4000

// A deployment is a server with one kind of store, and the processor time that its floods have cost.
type deployment struct {
	name       string
	server     *server
	nats       *testenv.NATS
	serverTime time.Duration
	natsTime   time.Duration
}

// startDeployment starts a server and warms it up. With a NATS of no servers it uses the embedded store.
func startDeployment(name string, nats *testenv.NATS) *deployment {
	s := startServer(currentBinary, "serve", joining(nats))
	s.flood(floodRuns / 4)
	return &deployment{name: name, server: s, nats: nats}
}

func (d *deployment) flood() {
	serverBefore := processorTime(d.server.process)
	d.natsTime += processorTimeDuring(d.nats.Servers, func() { d.server.flood(floodRuns) })
	d.serverTime += processorTime(d.server.process) - serverBefore
}

func (d *deployment) notebookStep() {
	d.server.run(`{"code": "x = [1, 2]", "notebook": "n"}`, successAnswer)
}

// reportStores compares servers that differ only in their store.
func reportStores(one, three *testenv.NATS) {
	const rounds = 5
	embedded := startDeployment("embedded", &testenv.NATS{})
	defer embedded.server.stop()
	single := startDeployment("one NATS server", one)
	defer single.server.stop()
	replicated := startDeployment("three NATS servers", three)
	defer replicated.server.stop()

	floods := inTurns(rounds, 1, embedded.flood, single.flood, replicated.flood)
	alone := inTurns(rounds, 100, embedded.server.runSmall, single.server.runSmall, replicated.server.runSmall)
	header("Store", "wasm runs a second", "Share of the single node's", "Processor time a run: server", "NATS",
		"One run alone")
	for i, d := range []*deployment{embedded, single, replicated} {
		const runs = rounds * floodRuns
		row(d.name, perSecond(floods[i].median()/floodRuns), ratio(floods[0].median(), floods[i].median()),
			micros(d.serverTime/runs), micros(d.natsTime/runs), ms(alone[i].median()))
	}
	reportStoredSteps(embedded, replicated)
}

func reportStoredSteps(embedded, replicated *deployment) {
	const rounds, each = 4, 100
	var samples []sample
	used := processorTimeDuring(replicated.nats.Servers, func() {
		samples = inTurns(rounds, each, embedded.notebookStep, replicated.notebookStep)
	})
	header("A notebook's step: embedded", "Three NATS servers", "Their processor time a step")
	row(ms(samples[0].median()), ms(samples[1].median()), micros(used/(rounds*each)))
}

const auditWriters = 64

// reportAuditTrail appends a real run's record with nothing else to do, as busy servers would.
func reportAuditTrail(nats *testenv.NATS) {
	conn := dial(nats.URL(), "mayfly")
	defer conn.Close()
	header("Audit trail, 64 writers", "Records a second", "Processor time a record: all of NATS",
		"Its busiest server", "Bytes sent a record")
	reportAppends("each on its own server: a message a record", nats, conn, auditWriters, 60_000)
	reportAppends("all on one server", nats, conn, 1, 300_000)
}

// reportAppends spreads the writers over so many stores. Each store batches its own writers' records.
func reportAppends(name string, nats *testenv.NATS, conn *natsconn.Conn, storeCount, records int) {
	var stores []*natsstore.Store
	for range storeCount {
		stores = append(stores, must(natsstore.Open(conn, natsstore.Options{})))
	}
	record := firstRecord(stores[0])

	var usedBefore []time.Duration
	for _, process := range nats.Servers {
		usedBefore = append(usedBefore, processorTime(process))
	}
	sentBefore := conn.Stats().OutBytes
	took := timeOnce(func() {
		concurrently(auditWriters, records, func(writer, _ int) {
			check(stores[writer%storeCount].Append(ctx, record))
		})
	})
	sent := conn.Stats().OutBytes - sentBefore

	var total, busiest time.Duration
	for i, process := range nats.Servers {
		used := processorTime(process) - usedBefore[i]
		total += used
		busiest = max(busiest, used)
	}
	count := time.Duration(records)
	row(name, perSecond(took/count), micros(total/count), micros(busiest/count), fmt.Sprint(sent/uint64(records)))
}

func firstRecord(s *natsstore.Store) store.Record {
	for record, err := range s.Records(ctx, store.Filter{}) {
		return must(record, err)
	}
	panic("the audit trail is empty")
}
