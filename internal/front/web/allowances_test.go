package web

import (
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// A hub stands for the network, so that time can be simulated. The tests of package httpapi use a real NATS.
type hub struct {
	mayfly.Peers
	receivers []func([]byte)
	published chan int // has the size of each message
}

func (h *hub) Subscribe(_ string, receive func([]byte)) (func(), error) {
	h.receivers = append(h.receivers, receive)
	return func() {}, nil
}

func (h *hub) Publish(_ string, message []byte) error {
	h.published <- len(message)
	time.AfterFunc(time.Millisecond, func() {
		for _, receive := range h.receivers {
			receive(message)
		}
	})
	return nil
}

func newServers(t *testing.T, count int) ([]*allowances, *hub) {
	h := &hub{published: make(chan int, 1<<16)}
	servers := make([]*allowances, count)
	for i := range servers {
		servers[i] = newAllowances()
		servers[i].shareWith(t.Context(), h, slog.New(slog.DiscardHandler))
	}
	t.Cleanup(func() { time.Sleep(time.Second) }) // for the last reports
	return servers, h
}

func letsIn(server *allowances, key mayfly.Key) bool {
	release, err := server.take(key)
	if err == nil {
		release()
	}
	return err == nil
}

func TestAFloodOnAllServersGetsOnlyTheKeysRate(t *testing.T) {
	const seconds = 20
	for _, rate := range []float64{0.5, 5, 400} {
		synctest.Test(t, func(t *testing.T) {
			servers, h := newServers(t, 3)
			admitted := 0
			for range seconds * 1000 {
				for _, server := range servers {
					if letsIn(server, mayfly.Key{ID: "key", Rate: rate}) {
						admitted++
					}
				}
				time.Sleep(time.Millisecond)
			}

			// Besides the first second's worth, each server may be one report ahead at the end.
			least := rate * seconds
			most := rate*(seconds+1) + 3*(1+rate*reportInterval.Seconds())
			if float64(admitted) < least || float64(admitted) > most {
				t.Errorf("at %g a second, %d were let in", rate, admitted)
			}
			if sent := len(h.published); sent > min(admitted, 3*int(seconds*time.Second/reportInterval)) {
				t.Errorf("at %g a second, %d reports were sent", rate, sent)
			}
		})
	}
}

func TestAClientThatKeepsToItsRateIsNeverRefused(t *testing.T) {
	for _, rate := range []float64{1, 5, 1000} {
		synctest.Test(t, func(t *testing.T) {
			servers, _ := newServers(t, 3)
			for i := range 3000 {
				if !letsIn(servers[i%3], mayfly.Key{ID: "key", Rate: rate}) {
					t.Fatalf("at %g a second, request %d was refused", rate, i)
				}
				time.Sleep(time.Second/time.Duration(rate) + time.Microsecond) // the extra is for rounding
			}
		})
	}
}

func TestManyKeysAreReportedInPartsAndForgottenWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers, h := newServers(t, 2)
		const keys = 20_000
		for i := range keys {
			letsIn(servers[0], mayfly.Key{ID: fmt.Sprintf("key-%012d", i), Rate: 0.1234567890123456})
		}
		indebted := mayfly.Key{ID: "slow", Rate: 0.001}
		letsIn(servers[0], indebted)
		time.Sleep(time.Second)
		for i := range keys {
			if letsIn(servers[1], mayfly.Key{ID: fmt.Sprintf("key-%012d", i), Rate: 0.1234567890123456}) {
				t.Fatalf("key %d was not reported", i)
			}
		}
		for len(h.published) > 0 {
			if size := <-h.published; size > 512<<10 {
				t.Errorf("a report has %d bytes", size)
			}
		}

		busy := mayfly.Key{ID: "busy", Concurrency: 1}
		if _, err := servers[1].take(busy); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * pruneInterval)
		if letsIn(servers[1], indebted) || letsIn(servers[1], busy) || len(servers[1].byKey) != 2 {
			t.Errorf("%d allowances are kept", len(servers[1].byKey))
		}
	})
}
