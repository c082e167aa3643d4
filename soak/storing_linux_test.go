//go:build soak

package soak

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// storingTasks returns those that leave more in the store than an audit record.
func storingTasks(d *deployment) []task {
	tasks := []task{
		{name: "a notebook's step", kind: notebookSteps, weight: 150, do: stepSomeNotebook},
		{name: "an upload", kind: uploads, weight: 50, do: uploadAndRead},
		{name: "an operator's ban", kind: bans, weight: 5, do: banNewUser},
	}
	if !d.hasDocker() {
		return tasks
	}
	host, port := testenv.Outside(d.t)
	earning := task{name: "earning a ban", kind: containerRuns, weight: 1, hostile: true, do: earnBan(host, port)}
	return append(tasks, earning)
}

func uploadAndRead(ctx context.Context, l *load) error {
	token := newToken()
	user := someUser()
	content := []byte(strings.Repeat(token, 1+rand.IntN(5000)))
	reply, err := l.send(ctx, "POST /v1/files?name=mine.txt&user="+user, content, anyReply)
	if err != nil {
		return err
	}
	var file struct{ ID string }
	if err := json.Unmarshal(reply, &file); err != nil {
		return err
	}
	l.ledger.addUpload("/v1/files/"+file.ID+"/content?user="+user, content)

	const code = "import hashlib; print(hashlib.sha256(open('mine.txt', 'rb').read()).hexdigest(), end='')"
	result, err := l.run(ctx, mayfly.Request{Code: code, User: user, Files: []mayfly.File{{ID: file.ID}}}, token)
	if err != nil {
		return err
	}
	if result.Stdout != hash(content) {
		return wrong("a run did not read what was uploaded: %+v", result)
	}
	return nil
}

func banNewUser(ctx context.Context, l *load) error {
	user := newToken()
	if output, err := l.command("bans", "add", user).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	l.ledger.addBan(user, "by an operator")
	return l.checkBanned(ctx, user)
}

// earnBan aims at a listener of the test's own, which fails the test if it hears anything.
func earnBan(host string, port int) func(context.Context, *load) error {
	// The import is inside exec so that the screen lets the code run.
	code := fmt.Sprintf("exec('import socket')\nsocket.socket().connect((%q, %d))", host, port)
	return func(ctx context.Context, l *load) error {
		user := newToken()
		request := mayfly.Request{Code: code, User: user, Engine: mayfly.EngineGVisor, Memory: 128 << 20}
		result, err := l.run(ctx, request, user)
		if err != nil {
			return err
		}
		if result.Error == nil || result.Error.Type != "OSError" {
			return wrong("connecting gave %+v", result)
		}
		l.ledger.addBan(user, "by a run")
		return l.checkBanned(ctx, user)
	}
}

func (l *load) checkBanned(ctx context.Context, user string) error {
	result, err := l.run(ctx, mayfly.Request{Code: "1", User: user}, user)
	if err != nil {
		return err
	}
	if result.Error == nil || result.Error.Rule != "ban" {
		return wrong("the ban on %s does not hold", user)
	}
	return nil
}

// A notebook's steps each add a token to a list, to a buffer that is big enough to be stored apart, and to a file.
type notebook struct {
	user string
	// kept has the tokens that the last step to be answered printed.
	kept []string
	// unsure has the tokens of steps that got no result, and may have been kept all the same.
	unsure []string
}

const (
	// notebookName is shared, since each user's notebooks must be apart from the others'.
	notebookName = "the same for all"
	// longestNotebook is past notebooks.steps, so that old states are collected.
	longestNotebook = 30
)

const stepCode = `try: tokens, buffer
except NameError: tokens, buffer = [], bytes(20_000)
tokens.append(%q)
buffer += tokens[-1].encode()
with open("tokens.txt", "a") as file: file.write(tokens[-1])
del file
assert "".join(tokens) == buffer[20_000:].decode() == open("tokens.txt").read()
print(*tokens)`

func stepSomeNotebook(ctx context.Context, l *load) error {
	n := l.ledger.takeNotebook()
	err := n.step(ctx, l)
	if len(n.kept) < longestNotebook {
		l.ledger.returnNotebook(n)
	}
	return err
}

// step adds a token. The notebook must then have those that were kept, perhaps some unsure ones, and the new one.
func (n *notebook) step(ctx context.Context, l *load) error {
	token := newToken()
	request := mayfly.Request{Code: fmt.Sprintf(stepCode, token), User: n.user, Notebook: notebookName}
	result, err := l.run(ctx, request, "")
	if err != nil {
		n.unsure = append(n.unsure, token)
		return err
	}

	got := strings.Fields(result.Stdout)
	want := slices.Clone(n.kept)
	for _, later := range got[min(len(n.kept), len(got)):] {
		if slices.Contains(n.unsure, later) {
			want = append(want, later)
		}
	}
	want = append(want, token)
	if !slices.Equal(got, want) || result.Notebook.Step != len(want) {
		return wrong("a notebook's steps are %q, not %q: %+v, %+v", got, want, result.Notebook, result.Error)
	}
	n.kept = got
	return nil
}
