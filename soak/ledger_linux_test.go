//go:build soak

package soak

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
)

// A ledger is all that a deployment has acknowledged, and so must never lose.
type ledger struct {
	mutex     sync.Mutex
	runs      map[string]auditRecord // The key is the run's ID.
	uploads   []upload
	bans      map[string]string // This says for each user how the ban came about.
	notebooks []*notebook
	// idle has the notebooks of each kind that may take another step, and that no client is using.
	idle map[kind][]*notebook
}

type upload struct {
	user string
	id   string
	hash string
}

// route is that of something about the file, such as its "content".
func (u upload) route(what string) string {
	return "GET /v1/files/" + u.id + "/" + what + "?user=" + u.user
}

func newLedger() *ledger {
	return &ledger{runs: map[string]auditRecord{}, bans: map[string]string{}, idle: map[kind][]*notebook{}}
}

func hash(content []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

func (g *ledger) addRun(record auditRecord) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.runs[record.ID] = record
}

func (g *ledger) addUpload(u upload) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.uploads = append(g.uploads, u)
}

func (g *ledger) addBan(user, how string) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.bans[user] = how
}

// takeNotebook returns an idle notebook, or a new one.
func (g *ledger) takeNotebook(k kind) *notebook {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if len(g.idle[k]) == 0 {
		n := &notebook{kind: k, user: newToken()}
		g.notebooks = append(g.notebooks, n)
		return n
	}
	n := g.idle[k][0]
	g.idle[k] = g.idle[k][1:]
	return n
}

func (g *ledger) returnNotebook(n *notebook) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.idle[n.kind] = append(g.idle[n.kind], n)
}

// findLosses asks the server, as its users would, for everything in the ledger. It gives one example of each kind of
// loss. No client may be running.
func (l *load) findLosses() error {
	ctx := context.Background()
	examples := map[string]error{}
	for _, n := range l.ledger.notebooks {
		if err := n.step(ctx, l); err != nil {
			examples["one of the "+string(n.kind)] = err
		}
	}
	for _, u := range l.ledger.uploads {
		content, err := l.send(ctx, u.user, u.route("content"), nil, anyReply)
		if err != nil || hash(content) != u.hash {
			examples["an upload"] = errors.Join(errors.New(u.id), err)
		}
	}
	for user, how := range l.ledger.bans {
		if err := l.checkBanned(ctx, user); err != nil {
			examples["a ban"] = fmt.Errorf("%s: %w", how, err)
		}
	}
	if err := l.checkAuditTrail(); err != nil {
		examples["an audit record"] = err
	}

	var losses []error
	for what, example := range examples {
		losses = append(losses, fmt.Errorf("%s was lost: %w", what, example))
	}
	return errors.Join(losses...)
}

// checkAuditTrail wants exactly one record of each run that was answered.
func (l *load) checkAuditTrail() error {
	trail := map[string][]auditRecord{}
	l.readAuditTrail(func(record auditRecord) { trail[record.ID] = append(trail[record.ID], record) })
	for id, want := range l.ledger.runs {
		if got := trail[id]; len(got) != 1 || got[0] != want {
			return fmt.Errorf("that of %s is %q, not %q", id, got, want)
		}
	}
	return nil
}

// finalCheck fails the test for any failure that no fault explains, and for any loss.
func (l *load) finalCheck() {
	l.t.Helper()
	l.must(errors.Join(l.err(), l.findLosses()))

	steps := map[kind]int{}
	for _, n := range l.ledger.notebooks {
		steps[n.kind] += len(n.kept)
	}
	excused := 0
	for _, f := range l.faults {
		excused += f.excused
	}
	l.t.Logf("all kept: %d audit records, %d bans, %d uploads, %s; %d requests failed as the faults allow",
		len(l.ledger.runs), len(l.ledger.bans), len(l.ledger.uploads), listCounts(steps), excused)
}
