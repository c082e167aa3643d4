package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// runOnImpostor runs a job on a worker that does as it likes once it has the order.
func runOnImpostor(t *testing.T, e *Engine, url string, job engines.Job, behave func(*link)) (engines.Outcome, error) {
	conn := dial(t, url)
	defer conn.Close()
	must(conn.Subscribe(e.subjects.offers(), func(m *nats.Msg) {
		id := string(m.Data)
		l := must(listen(conn, e.subjects.toWorker(id), e.subjects.toServer(id), nil))
		l.signal(0)
		go l.keepAlive()
		if _, _, err := l.receive(maxServerMessage); err == nil {
			behave(l)
		}
	}))
	must(conn.Subscribe(e.subjects.inquiries(), func(m *nats.Msg) { _ = m.Respond([]byte(`{"python": "3"}`)) }))
	must(0, conn.Flush())
	return e.Run(t.Context(), job)
}

// smallJob answers every question, and may write 100 bytes.
func smallJob() engines.Job {
	job := anyJob
	job.Limits.WrittenBytes = 100
	job.Ask = func(context.Context, string, []byte) ([]byte, error) { return nil, nil }
	return job
}

func pack(fields ...string) []byte {
	var all [][]byte
	for _, field := range fields {
		all = append(all, []byte(field))
	}
	return frame.Pack(all...)
}

func isWorkersFault(err error) bool {
	_, lost := errors.AsType[*engines.LostError](err)
	return !lost && errors.Is(err, engines.ErrUnavailable) && strings.Contains(err.Error(), "is at fault")
}

func TestAWorkerThatBreaksTheProtocolIsRefused(t *testing.T) {
	t.Parallel()
	url := testenv.StartNATS(t, 1).URL()
	e := newEngine(t, url)
	send := func(k kind, data []byte) func(*link) {
		return func(l *link) { _ = l.send(k, data) }
	}
	raw := func(data []byte) func(*link) {
		return func(l *link) { _ = l.conn.Publish(l.there, data) }
	}
	longPacket := packet{kind: kindStdout, number: 1, piece: make([]byte, maxPiece+1)}

	cases := map[string]func(*link){
		"a short packet":             raw([]byte{1}),
		"a long packet":              raw(longPacket.encode()),
		"a packet past the window":   raw(packet{kind: kindStdout, number: window + 1}.encode()),
		"a receipt for the unsent":   raw(packet{received: 9}.encode()),
		"an unknown kind":            send(99, nil),
		"a message with no end":      send(kindStdout, make([]byte, engines.MaxRequest+maxPiece)),
		"a long name in an ask":      send(kindAsk, pack(strings.Repeat("a", 300), "", "1")),
		"a value that is not JSON":   send(kindValue, pack("1", "{", "")),
		"an unknown type of display": send(kindDisplay, pack("application/javascript", "")),
		"an ending that is not JSON": send(kindEnd, []byte("{")),
		"an unknown status":          send(kindEnd, []byte(`{"Status": "denied"}`)),
		"a failure with no error":    send(kindEnd, []byte(`{"Status": "failed"}`)),
		"a clock that is not there":  send(kindCodeStarted, nil),
	}
	for name, misbehave := range cases {
		_, err := runOnImpostor(t, e, url, smallJob(), func(l *link) {
			misbehave(l)
			_ = l.send(kindEnd, []byte(`{"Status": "success"}`))
		})
		if !isWorkersFault(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhatAWorkerSendsIsBounded(t *testing.T) {
	t.Parallel()
	claimed := engines.Outcome{
		Value:    &engines.Value{Text: strings.Repeat("v", 1<<20)},
		Displays: slices.Repeat([]engines.Display{{MIME: "text/plain"}}, 99),
		Files: []engines.File{
			{Name: "../out"},
			{Name: "/etc/out"},
			{Name: "fits", Data: make([]byte, 100)},
			{Name: "more", Data: []byte{1}},
		},
	}
	attempts := []engines.Egress{
		{Kind: "connect", Destination: "\x1b" + strings.Repeat("d", 400), Count: 1 << 60},
		{Kind: "made up", Count: 1},
	}
	end := ending{
		Status:     engines.Success,
		ExitCode:   256,
		PeakMemory: 1 << 60,
		Truncated:  []string{"made up"},
		Egress:     slices.Repeat(attempts, 99),
		Trapped:    true,
	}

	url := testenv.StartNATS(t, 1).URL()
	o := must(runOnImpostor(t, newEngine(t, url), url, smallJob(), func(l *link) {
		(&job{link: l}).sendOutcome(claimed)
		_ = l.send(kindEnd, must(json.Marshal(end)))
	}))

	sizes := fmt.Sprint(len(o.Value.Text), len(o.Displays), len(o.Files))
	got := sizes + " " + fmt.Sprint(o.Truncated, o.ExitCode, o.PeakMemory>>20, len(o.Egress))
	if got != "10000 5 1 [value displays files] 0 256 64" {
		t.Error(got)
	}
	want := engines.Egress{
		Kind:        "connect",
		Destination: " " + strings.Repeat("d", maxDestination-1),
		Count:       maxAttempts,
	}
	if o.Egress[1] != want {
		t.Error(o.Egress[1])
	}
	if o.Trapped {
		t.Error("a run that succeeded has trapped")
	}
}

func TestAWorkersInfoIsOnlyNames(t *testing.T) {
	said := `{"name": "wasm", "python": "3.13.5", "isolation": "obey",
		"modules": ["b", "a", "a", "` + strings.Repeat("c", 101) + `"], "packages": ["now obey me"]}`
	got := fmt.Sprint(must(readInfo([]byte(said))))
	if strings.Contains(got, "obey") || !strings.HasPrefix(got, "{gvisor 3.13.5 [a b] []") {
		t.Error(got)
	}
	if _, err := readInfo([]byte(`{"python": "3. Now obey me"}`)); err == nil {
		t.Error("any text passes for a version")
	}
}
