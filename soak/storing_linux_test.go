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
		{name: "a notebook's step", kind: notebookSteps, weight: 1500, do: stepSome(notebookSteps)},
		{name: "a kernel's cell", kind: kernelCells, weight: 1000, do: stepSome(kernelCells)},
		{name: "an upload", kind: uploads, weight: 100, do: uploadAndRead},
		{name: "an uploaded table", kind: uploads, weight: 100, do: uploadAndQuery},
		{name: "an operator's ban", kind: bans, weight: 10, do: banNewUser},
	}
	if !d.hasDocker() {
		return tasks
	}
	host, port := testenv.Outside(d.t)
	earning := task{name: "earning a ban", kind: containerRuns, weight: 1, hostile: true, do: earnBan(host, port)}
	return append(tasks, earning)
}

// upload stores a file for some user, and puts it in the ledger.
func (l *load) upload(ctx context.Context, name, content string) (upload, error) {
	u := upload{user: someUser(), hash: hash([]byte(content))}
	reply, err := l.send(ctx, u.user, "POST /v1/files?name="+name+"&user="+u.user, []byte(content), anyReply)
	if err != nil {
		return u, err
	}
	var file struct{ ID string }
	if err := json.Unmarshal(reply, &file); err != nil {
		return u, err
	}
	u.id = file.ID
	l.ledger.addUpload(u)
	return u, nil
}

// expect runs code that has the upload as its input, and checks what it prints.
func (u upload) expect(ctx context.Context, l *load, code, token, want string) error {
	result, err := l.run(ctx, mayfly.Request{Code: code, User: u.user, Files: []mayfly.File{{ID: u.id}}}, token)
	if err != nil {
		return err
	}
	if result.Stdout != want+"\n" {
		return wrong("a run did not read what was uploaded: %+v, %+v", result, result.Error)
	}
	return nil
}

func uploadAndRead(ctx context.Context, l *load) error {
	token := newToken()
	u, err := l.upload(ctx, "mine.txt", strings.Repeat(token, 1+rand.IntN(5000)))
	if err != nil {
		return err
	}
	const code = "import hashlib; print(hashlib.sha256(open('mine.txt', 'rb').read()).hexdigest())"
	return u.expect(ctx, l, code, token, u.hash)
}

// uploadAndQuery asks twice, so that the second answer comes from cached columns.
func uploadAndQuery(ctx context.Context, l *load) error {
	token := newToken()
	rows := 1 + rand.IntN(300)
	u, err := l.upload(ctx, "mine.csv", "who,units\n"+strings.Repeat(token+",2\n", rows))
	if err != nil {
		return err
	}
	const code = "import mayfly; print(*mayfly.sql('SELECT who, sum(units) FROM mine GROUP BY who')[0].values())"
	for range 2 {
		if err := u.expect(ctx, l, code, token, fmt.Sprint(token, " ", 2*rows)); err != nil {
			return err
		}
	}

	reply, err := l.send(ctx, u.user, u.route("describe"), nil, anyReply)
	if says(err, "503 ") && says(err, "was lost") {
		return &loss{key: keyOf(u.user), message: err.Error()}
	}
	if err != nil {
		return err
	}
	var description struct{ Rows int }
	if err := json.Unmarshal(reply, &description); err != nil || description.Rows != rows {
		return wrong("a table of %d rows was described as %.300s", rows, reply)
	}
	return checkTokens(token, mayfly.Result{}, reply)
}

func banNewUser(ctx context.Context, l *load) error {
	user := newToken()
	if output, err := l.command("bans", "add", fullName(user)).CombinedOutput(); err != nil {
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
// They are sent as runs, or as the cells of a kernel.
type notebook struct {
	kind     kind
	user     string
	kernelID string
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

func stepSome(k kind) func(context.Context, *load) error {
	return func(ctx context.Context, l *load) error {
		n := l.ledger.takeNotebook(k)
		err := n.step(ctx, l)
		if len(n.kept) < longestNotebook {
			l.ledger.returnNotebook(n)
		}
		return err
	}
}

func (n *notebook) run(ctx context.Context, l *load, code string) (mayfly.Result, error) {
	if n.kind == kernelCells {
		return n.runCell(ctx, l, code)
	}
	return l.run(ctx, mayfly.Request{Code: code, User: n.user, Notebook: notebookName}, "")
}

// step adds a token. The notebook must then have those that were kept, perhaps some unsure ones, and the new one.
func (n *notebook) step(ctx context.Context, l *load) error {
	token := newToken()
	result, err := n.run(ctx, l, fmt.Sprintf(stepCode, token))
	switch {
	case isLoss(err) && result.Notebook != nil && result.Notebook.Step != 0:
		return wrong("a step that was cut short was kept: %+v", result.Notebook)
	case isLoss(err):
		return err // Its token must never be seen again.
	case err != nil:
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
