//go:build soak

package soak

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// A ledger is all that a site has acknowledged, and so must never lose.
type ledger struct {
	writing   sync.Mutex
	records   map[string]string // the user and status, by the run's id
	uploads   map[string]string // the hash, by the path of the content
	bans      map[string]string // how it came about, by user
	notebooks []*notebook
	idle      []*notebook // those that may take another step
}

func newLedger() *ledger {
	return &ledger{records: map[string]string{}, uploads: map[string]string{}, bans: map[string]string{}}
}

func (g *ledger) acknowledge(things *map[string]string, key, value string) {
	g.writing.Lock()
	defer g.writing.Unlock()
	(*things)[key] = value
}

// keeping returns the tasks that leave more in the store than a record.
func keeping(s *site) []task {
	tasks := []task{
		{name: "a notebook's step", kind: ofNotebook, weight: 150, do: step},
		{name: "an upload", kind: ofUpload, weight: 50, do: upload},
		{name: "an operator's ban", kind: ofBan, weight: 5, do: ban},
	}
	if s.hasDocker() {
		host, port := testenv.Outside(s.t)
		tasks = append(tasks, task{name: "earning a ban", kind: inContainer, weight: 1, hostile: true, do: earnBan(host, port)})
	}
	return tasks
}

func hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func upload(ctx context.Context, l *load) error {
	token, user := newToken(), someUser()
	content := []byte(strings.Repeat(token, 1+rand.IntN(5000)))
	reply, err := l.send(ctx, "POST /v1/files?name=mine.txt&user="+user, content, "")
	var file struct{ ID string }
	if err != nil {
		return err
	} else if err := json.Unmarshal(reply, &file); err != nil {
		return err
	}
	l.acknowledge(&l.uploads, "/v1/files/"+file.ID+"/content?user="+user, hash(content))
	const code = "import hashlib; print(hashlib.sha256(open('mine.txt', 'rb').read()).hexdigest(), end='')"
	result, err := l.run(ctx, mayfly.Request{Code: code, User: user, Files: []mayfly.File{{ID: file.ID}}}, token)
	if err == nil && result.Stdout != hash(content) {
		err = wrong("a run did not read what was uploaded: %+v", result)
	}
	return err
}

func ban(ctx context.Context, l *load) error {
	user := newToken()
	if out, err := l.command("bans", "add", user).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	l.acknowledge(&l.bans, user, "by an operator")
	return l.denied(ctx, user)
}

// earnBan aims at a listener of the test's own, which fails the test if it hears anything.
func earnBan(host string, port int) func(context.Context, *load) error {
	code := fmt.Sprintf("exec('import socket')\nsocket.socket().connect((%q, %d))", host, port)
	return func(ctx context.Context, l *load) error {
		user := newToken()
		result, err := l.run(ctx, mayfly.Request{Code: code, User: user, Engine: mayfly.EngineGVisor, Memory: 128 << 20}, user)
		if err != nil {
			return err
		} else if result.Error == nil || result.Error.Type != "OSError" {
			return wrong("connecting gave %+v", result)
		}
		l.acknowledge(&l.bans, user, "by a run")
		return l.denied(ctx, user)
	}
}

func (l *load) denied(ctx context.Context, user string) error {
	result, err := l.run(ctx, mayfly.Request{Code: "1", User: user}, user)
	if err == nil && (result.Error == nil || result.Error.Rule != "ban") {
		err = wrong("the ban on %s does not hold", user)
	}
	return err
}

// A notebook's steps each add a token to a list, to a buffer that is big enough to be
// stored apart, and to a file.
type notebook struct {
	user   string
	kept   []string // by the last step that was answered
	unsure []string // of steps that got no result, and may have been kept all the same
}

// longestNotebook is past notebooks.steps, so that old states are collected.
const longestNotebook = 30

const stepCode = `try: tokens, buffer
except NameError: tokens, buffer = [], bytes(20_000)
tokens.append(%q)
buffer += tokens[-1].encode()
with open("tokens.txt", "a") as file: file.write(tokens[-1])
del file
assert "".join(tokens) == buffer[20_000:].decode() == open("tokens.txt").read()
print(*tokens)`

func step(ctx context.Context, l *load) error {
	l.writing.Lock()
	if len(l.idle) == 0 {
		l.idle = append(l.idle, &notebook{user: newToken()})
		l.notebooks = append(l.notebooks, l.idle[0])
	}
	n := l.idle[0]
	l.idle = l.idle[1:]
	l.writing.Unlock()

	err := n.step(ctx, l)
	if len(n.kept) < longestNotebook {
		l.writing.Lock()
		defer l.writing.Unlock()
		l.idle = append(l.idle, n)
	}
	return err
}

func (n *notebook) step(ctx context.Context, l *load) error {
	token := newToken()
	result, err := l.run(ctx, mayfly.Request{Code: fmt.Sprintf(stepCode, token), User: n.user, Notebook: "the same for all"}, "")
	if err != nil {
		n.unsure = append(n.unsure, token)
		return err
	}
	found := strings.Fields(result.Stdout)
	want := slices.DeleteFunc(slices.Clone(found[min(len(n.kept), len(found)):]), func(t string) bool { return !slices.Contains(n.unsure, t) })
	if want = slices.Concat(n.kept, want, []string{token}); !slices.Equal(found, want) || result.Notebook.Step != len(want) {
		return wrong("a notebook's steps are %q, not %q: %+v, %+v", found, want, result.Notebook, result.Error)
	}
	n.kept = found
	return nil
}

// verify asks the site, as its users would, for everything in the ledger.
func (l *load) verify() error {
	ctx, losses := context.Background(), map[string]error{}
	for _, n := range l.notebooks {
		if err := n.step(ctx, l); err != nil {
			losses["a notebook's step"] = err
		}
	}
	for path, want := range l.uploads {
		if content, err := l.send(ctx, "GET "+path, nil, ""); err != nil || hash(content) != want {
			losses["an upload"] = errors.Join(errors.New(path), err)
		}
	}
	for user, how := range l.bans {
		if err := l.denied(ctx, user); err != nil {
			losses["a ban"] = fmt.Errorf("%s: %w", how, err)
		}
	}
	trail := map[string]string{}
	for _, record := range l.trail() {
		trail[record.ID] += record.User + " " + record.Status
	}
	for id, want := range l.records {
		if trail[id] != want {
			losses["an audit record"] = fmt.Errorf("that of %s is %q, not %q", id, trail[id], want)
		}
	}
	var errs []error
	for what, example := range losses {
		errs = append(errs, fmt.Errorf("%s was lost: %w", what, example))
	}
	return errors.Join(errs...)
}

type record struct{ ID, User, Status string }

func (s *site) trail() []record { return list[record](s, "audit") }

// conclude fails the test for any complaint or loss.
func (l *load) conclude() {
	l.t.Helper()
	if err := errors.Join(l.err(), l.verify()); err != nil {
		l.t.Fatal(err)
	}
	steps, excused := 0, 0
	for _, n := range l.notebooks {
		steps += len(n.kept)
	}
	for _, f := range l.faults {
		excused += f.excused
	}
	l.t.Logf("all kept: %d audit records, %d bans, %d uploads and %d notebook steps; %d requests failed as the faults allow",
		len(l.records), len(l.bans), len(l.uploads), steps, excused)
}
