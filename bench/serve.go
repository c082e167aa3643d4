package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

const (
	httpClients  = 64
	smallRequest = `{"code": "print(1)"}`
	smallAnswer  = `"stdout":"1\n"`
)

// A service is "mayfly serve" in a process of its own, with a key and an audit trail.
type service struct {
	*exec.Cmd
	url, key string
	client   *http.Client
}

func mayflyCommand(args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "bin/mayfly", args...)
	command.Env = append(os.Environ(), "DOCKER_HOST="+testenv.NoDocker, "MAYFLY_SERVE_WORKERS="+strconv.Itoa(max(2, runtime.GOMAXPROCS(0))))
	return command
}

func startService() *service {
	s := &service{Cmd: mayflyCommand("serve", "--listen", "127.0.0.1:0"), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: httpClients}}}
	s.key = strings.TrimSpace(string(must(mayflyCommand("keys", "create", "bench").Output())))
	log := bufio.NewReader(must(s.StderrPipe()))
	must(0, s.Start())
	_, s.url, _ = strings.Cut(strings.TrimSpace(must(log.ReadString('\n'))), "listening on ")
	go io.Copy(io.Discard, log) //nolint:errcheck // it ends with the process
	return s
}

func (s *service) post(ctx context.Context, body, accept string) *http.Response {
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/v1/run", strings.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + s.key}, "Accept": {accept}}
	return must(s.client.Do(request))
}

// small stops the benchmark at the first error.
func (s *service) small() {
	response := s.post(ctx, smallRequest, "application/json")
	defer response.Body.Close()
	if reply := string(must(io.ReadAll(response.Body))); !strings.Contains(reply, smallAnswer) {
		panic(reply)
	}
}

func (s *service) flood(requests int64) {
	var sent atomic.Int64
	var clients sync.WaitGroup
	for range httpClients {
		clients.Go(func() {
			for sent.Add(1) <= requests {
				s.small()
			}
		})
	}
	clients.Wait()
}

func (s *service) privateMiB() string {
	found := regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))))
	return fmt.Sprintf("%.0f MiB", must(strconv.ParseFloat(string(found[1]), 64))/1024)
}

func serve() {
	s := startService()
	defer func() { must(0, s.Process.Signal(syscall.SIGTERM)); must(0, s.Wait()) }()
	serveRate(s)
	serveBesideSpinners(s)
	header("Requests more", "Private memory of the server")
	row("0", s.privateMiB())
	for i := range 5 {
		s.flood(20000)
		row(strconv.Itoa((i+1)*20000), s.privateMiB())
	}
}

func serveRate(s *service) {
	const requests = 5000
	batch := func(lines int) func() {
		return func() {
			command := mayflyCommand("batch")
			command.Stdin = strings.NewReader(strings.Repeat(smallRequest+"\n", lines))
			same(strconv.Itoa(strings.Count(string(must(command.Output())), smallAnswer)), strconv.Itoa(lines))
		}
	}
	times := inTurns(3, 1, func() { s.flood(requests) }, batch(requests), batch(0))
	overHTTP, inBatch := times[0].median(), times[1].median()-times[2].median()
	header("Runs a second: HTTP, 64 clients", "`batch`, less its start", "Ratio of rates")
	row(perSecond(overHTTP/requests), perSecond(inBatch/requests), ratio(inBatch, overHTTP))
}

func serveBesideSpinners(s *service) {
	spinning, stop := context.WithCancel(ctx)
	defer stop()
	spinners := max(1, runtime.GOMAXPROCS(0)-1)
	for range spinners {
		response := s.post(spinning, `{"code": "print(flush=True)\nwhile True: pass"}`, "text/event-stream")
		defer response.Body.Close()
	}
	var times sample
	for began := time.Now(); len(times) < 2000 && time.Since(began) < 20*time.Second; { // while they still spin
		times = append(times, inTurns(1, 1, s.small)[0]...)
	}
	slices.Sort(times)
	header("Workers spinning", "A small run: median", "99th percentile", "Worst")
	row(fmt.Sprintf("%d of %d", spinners, spinners+1), ms(times.median()), ms(times.at(0.99)), ms(times.at(1)))
}
