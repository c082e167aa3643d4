package web

// In a cluster each server decides by its own allowances, so that no request waits for the network. It tells the others
// what it has let in, and they take that from theirs. Servers that let requests in at the same moment can together pass
// a key's rate, but the key then owes those requests, so that the rate holds over time.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	// rateTopic has the version of its messages in its name.
	rateTopic = "rates-1"

	// reportInterval is the least time between a server's reports. One that has been quiet for so long reports at once.
	reportInterval = 10 * time.Millisecond

	// maxReportedKeys keeps a report well within the size that a message may have.
	maxReportedKeys = 4000
)

// A rateReport says what one server has let in since its last.
type rateReport struct {
	Sender string             `json:"sender"`
	ByKey  map[string]rateUse `json:"keys"`
}

type rateUse struct {
	Requests int     `json:"requests"`
	Rate     float64 `json:"rate"` // the key's, which the receiver may not have read yet
}

// rateReports keep a server's allowances in step with those of its peers.
type rateReports struct {
	peers  mayfly.Peers
	sender string
	due    chan struct{} // has a value when there may be something to report

	mutex      sync.Mutex
	unreported map[string]rateUse
}

// shareWith makes the allowances those of a whole cluster, until the context ends. It is called before they are used.
func (all *allowances) shareWith(ctx context.Context, peers mayfly.Peers, logger *slog.Logger) {
	r := &rateReports{peers: peers, sender: rand.Text(), due: make(chan struct{}, 1), unreported: map[string]rateUse{}}
	stop, err := peers.Subscribe(rateTopic, func(message []byte) {
		var report rateReport
		if json.Unmarshal(message, &report) != nil || report.Sender == r.sender {
			return
		}
		since := time.Now().Add(-reportInterval)
		for keyID, used := range report.ByKey {
			all.charge(since, keyID, used)
		}
	})
	if err != nil {
		logger.Error("this server will count only its own requests against a key's rate", "cause", err)
		return
	}
	context.AfterFunc(ctx, stop)
	all.reports = r
	go r.keepSending(ctx)
}

// count notes a request for the next report. On nil it does nothing.
func (r *rateReports) count(key mayfly.Key) {
	if r == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.unreported[key.ID] = rateUse{Requests: r.unreported[key.ID].Requests + 1, Rate: key.Rate}
	select {
	case r.due <- struct{}{}:
	default:
	}
}

func (r *rateReports) keepSending(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.due:
		}
		for report := r.next(); len(report.ByKey) > 0; report = r.next() {
			message, _ := json.Marshal(report) // a key's rate is always a number
			// A report that cannot be sent is dropped. The connection logs its outage, and a server that cannot reach
			// its store lets no one in.
			_ = r.peers.Publish(rateTopic, message)
			time.Sleep(reportInterval)
		}
	}
}

// next takes as much of what is unreported as one report can hold.
func (r *rateReports) next() rateReport {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	report := rateReport{Sender: r.sender, ByKey: map[string]rateUse{}}
	for keyID, used := range r.unreported {
		if len(report.ByKey) == maxReportedKeys {
			break
		}
		report.ByKey[keyID] = used
		delete(r.unreported, keyID)
	}
	return report
}
