package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/enginetest"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/internal/cluster/remote"
	"github.com/mayfly-sandbox/mayfly/internal/state/natsstore"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A node is "mayfly serve" or "mayfly worker".
type node struct {
	service
	process testenv.Process
}

func startNode(kind string, env ...string) *node {
	address := testenv.Address()
	env = append([]string{"DOCKER_HOST=" + testenv.NoDocker, "MAYFLY_GVISOR_POOL=1"}, env...)
	n := &node{process: testenv.Process{Command: []string{"bin/mayfly", kind, "--listen", address}, Env: env, Log: filepath.Join(scratch, address)}}
	n.url, n.client = "http://"+address, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: httpClients}}
	create := mayflyCommand("keys", "create", "bench", "--metrics")
	create.Env = append(create.Env, env...)
	n.key = strings.TrimSpace(string(must(create.Output())))
	if must(0, n.process.Start()); !testenv.Eventually(func() bool { return testenv.Answers(n.url + "/readyz") }) {
		panic(n.process.Said())
	}
	return n
}

func (n *node) stop() { must(0, n.process.Stop()) }

func (n *node) succeed(body string) {
	response := n.post(ctx, body, "application/json")
	defer response.Body.Close()
	if reply := string(must(io.ReadAll(response.Body))); !strings.Contains(reply, `"status":"success"`) {
		panic(reply)
	}
}

func (n *node) poolIsReady() bool {
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, n.url+"/metrics", nil))
	request.Header.Set("Authorization", "Bearer "+n.key)
	response, err := n.client.Do(request)
	must(0, err)
	defer response.Body.Close()
	return regexp.MustCompile(`(?m)^mayfly_pool_ready\S* 1$`).Match(must(io.ReadAll(response.Body)))
}

// processorTime is what the processes have used so far.
func processorTime(processes ...*testenv.Process) (used time.Duration) {
	for _, p := range processes {
		_, after, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid())))), ") ")
		for _, ticks := range strings.Fields(after)[11:13] {
			used += time.Duration(must(strconv.Atoi(ticks))) * 10 * time.Millisecond
		}
	}
	return used
}

func micros(d time.Duration) string {
	return fmt.Sprintf("%.0f µs", float64(d)/float64(time.Microsecond))
}

// together has so many goroutines share so many calls.
func together(goroutines, calls int, call func(goroutine int)) {
	var made atomic.Int64
	var all sync.WaitGroup
	for i := range goroutines {
		all.Go(func() {
			for made.Add(1) <= int64(calls) {
				call(i)
			}
		})
	}
	all.Wait()
}

func clustered() {
	one, three := must(testenv.NewNATS(must(os.MkdirTemp(scratch, "")), 1)), must(testenv.NewNATS(must(os.MkdirTemp(scratch, "")), 3))
	defer one.Kill()
	defer three.Kill()
	clusteredRates(one, three)
	trailCosts(three)
	bareHop(three)
	if hasDocker() {
		containerHop(three)
	}
}

func clusteredRates(one, three *testenv.NATS) {
	const rounds, runs, steps = 5, 4000, 400
	systems := []*testenv.NATS{{}, one, three}
	var floods []func()
	var nodes []*node
	inNode, inNATS := make([]time.Duration, 3), make([]time.Duration, 3)
	for i, system := range systems {
		n := startNode("serve", "MAYFLY_CLUSTER_NATS_URL="+system.URL())
		defer n.stop()
		n.flood(runs / 4)
		nodes, floods = append(nodes, n), append(floods, func() {
			own, nats := processorTime(&n.process), processorTime(system.Servers...)
			n.flood(runs)
			inNode[i], inNATS[i] = inNode[i]+processorTime(&n.process)-own, inNATS[i]+processorTime(system.Servers...)-nats
		})
	}
	rates, alone := inTurns(rounds, 1, floods...), inTurns(5, 100, nodes[0].small, nodes[1].small, nodes[2].small)
	header("Store", "wasm runs a second", "Share of the single node's", "Processor time a run: server", "NATS", "One run alone")
	for i, name := range []string{"embedded", "one NATS server", "three NATS servers"} {
		row(name, perSecond(rates[i].median()/runs), ratio(rates[0].median(), rates[i].median()),
			micros(inNode[i]/(rounds*runs)), micros(inNATS[i]/(rounds*runs)), ms(alone[i].median()))
	}

	step := func(n *node) func() { return func() { n.succeed(`{"code": "x = [1, 2]", "notebook": "n"}`) } }
	before := processorTime(three.Servers...)
	times := inTurns(4, steps/4, step(nodes[0]), step(nodes[2]))
	header("A notebook's step: embedded", "Three NATS servers", "Their processor time a step")
	row(ms(times[0].median()), ms(times[1].median()), micros((processorTime(three.Servers...)-before)/steps))
}

func dial(url, name string) *natsconn.Conn {
	return must(natsconn.Connect(natsconn.Options{URL: url, Name: name}))
}

// trailCosts appends a real run's record with nothing else to do, as busy servers would.
func trailCosts(three *testenv.NATS) {
	conn := dial(three.URL(), "mayfly")
	defer conn.Close()
	var record store.Record
	for r, err := range must(natsstore.Open(conn, natsstore.Options{})).Records(ctx, store.Filter{}) {
		record = must(r, err)
		break
	}
	header("Audit trail, 64 writers", "Records a second", "Processor time a record: all of NATS", "Its busiest server", "Bytes sent a record")
	for _, c := range []struct {
		name             string
		servers, records int
	}{{"each on its own server: a message a record", 64, 60_000}, {"all on one server", 1, 300_000}} {
		var stores []*natsstore.Store
		for range c.servers {
			stores = append(stores, must(natsstore.Open(conn, natsstore.Options{})))
		}
		var used []time.Duration
		for _, server := range three.Servers {
			used = append(used, processorTime(server))
		}
		all, sent, began := processorTime(three.Servers...), conn.Stats().OutBytes, time.Now()
		together(64, c.records, func(i int) { must(0, stores[i%c.servers].Append(ctx, record)) })
		took, each := time.Since(began), time.Duration(c.records)
		for i, server := range three.Servers {
			used[i] = processorTime(server) - used[i]
		}
		row(c.name, perSecond(took/each), micros((processorTime(three.Servers...)-all)/each), micros(slices.Max(used)/each),
			fmt.Sprint((conn.Stats().OutBytes-sent)/uint64(c.records)))
	}
}

// An echo is an engine that takes no time, so that what is left is the hop.
type echo struct{ engines.Engine }

func (echo) Info() engines.Info { return engines.Info{Python: "3"} }

func (echo) Run(_ context.Context, job engines.Job) (engines.Outcome, error) {
	for _, in := range job.Inputs {
		must(io.Copy(io.Discard, io.NewSectionReader(in.Content, 0, in.Size)))
	}
	_, err := io.WriteString(job.Stdout, "1\n")
	return engines.Outcome{Status: engines.Success}, err
}

func bareHop(three *testenv.NATS) {
	near, far := dial(three.URLs[0], "bare"), dial(three.URLs[1], "bare")
	defer near.Close()
	defer far.Close()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	w := &remote.Worker{Conn: far, Engine: echo{}, Slots: 1, Dir: scratch, Check: func(context.Context) error { return nil }}
	go w.Serve(serving) //nolint:errcheck // no run would succeed
	e := remote.NewEngine(near, remote.Options{QueueTimeout: time.Minute, StartTimeout: time.Minute})
	testenv.Eventually(func() bool { return e.Find(ctx) == nil })

	const runs, size = 2000, 100 << 20
	job := engines.Job{Limits: enginetest.Limits(), Stdout: io.Discard}
	before := processorTime(three.Servers...)
	small := inTurns(1, runs, func() { must(e.Run(ctx, job)) })[0]
	used := processorTime(three.Servers...) - before
	job.Inputs = []engines.Input{{Name: "a", Size: size, Content: strings.NewReader(strings.Repeat("x", size))}}
	large := inTurns(1, 3, func() { must(e.Run(ctx, job)) })[0]
	header("The hop alone: median", "99th percentile", "NATS's processor time", "With 100 MiB of input")
	row(ms(small.median()), ms(small.at(0.99)), micros(used/runs), ms(large.median()))
}

func containerHop(three *testenv.NATS) {
	local := startNode("serve", "DOCKER_HOST="+dockerHost)
	defer local.stop()
	worker := startNode("worker", "DOCKER_HOST="+dockerHost, "MAYFLY_CLUSTER_NATS_URL="+three.URL())
	defer worker.stop()
	remote := startNode("serve", "MAYFLY_CLUSTER_NATS_URL="+three.URL())
	defer remote.stop()
	run := func(n *node) func() { return func() { n.succeed(`{"code": "print(1)", "engine": "gvisor"}`) } }
	refill := func(n *node) func() {
		return func() {
			if !testenv.Eventually(n.poolIsReady) {
				panic(n.process.Said())
			}
			time.Sleep(time.Second) // for the machine to settle
		}
	}
	times := inTurns(25, 1, refill(worker), run(local), refill(local), run(remote))
	here, there := times[1].median(), times[3].median()
	header("A container from the pool, over HTTP: single node", "Through a worker and three NATS servers", "Added")
	row(ms(here), ms(there), ms(there-here))
}
