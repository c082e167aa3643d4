package doctest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// patience is far longer than any command should take, even one that compiles Go on a busy machine.
const patience = 10 * time.Minute

// A terminal stands for a reader's shell in a clone. Its folder has the files that examples use, its store is new,
// and it has no Docker unless the script needs it.
type terminal struct {
	t     *testing.T
	dir   string
	saved string // a file that gives each command the variables and the folder that the last one left

	// ports has a free port for each that the page names, so that an example talks only to what it has started.
	ports map[string]string
}

func newTerminal(t *testing.T, binaries string) *terminal {
	clone, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	private := t.TempDir()
	term := &terminal{t: t, dir: t.TempDir(), saved: filepath.Join(private, "saved"), ports: map[string]string{}}

	for _, folder := range []string{"examples", "docs/tutorial"} {
		term.check(os.CopyFS(filepath.Join(term.dir, folder), os.DirFS(filepath.Join(clone, folder))))
	}
	// As in a clone, a Go program here can import mayfly with no download.
	requirements := strings.Replace(read(t, "go.mod"), "module "+module, "module manual", 1)
	term.write("go.mod", fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", requirements, module, clone))
	term.write("go.sum", read(t, "go.sum"))

	term.save("cd " + quote(term.dir))
	term.save("PATH=" + quote(binaries) + `:"$PATH"`)
	term.export("CLONE", clone)
	term.export("CGO_ENABLED", "0")
	term.export("GOFLAGS", goFlags())
	term.export("no_proxy", strings.Trim("localhost,127.0.0.1,"+os.Getenv("no_proxy"), ","))
	term.export("XDG_STATE_HOME", private)
	term.export("DOCKER_HOST", testenv.NoDocker)
	term.export("MAYFLY_SERVE_LISTEN", term.withFreePorts("127.0.0.1:8080"))
	return term
}

func (term *terminal) check(err error) {
	term.t.Helper()
	if err != nil {
		term.t.Fatal(err)
	}
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// save adds a line to what runs before the first command.
func (term *terminal) save(line string) {
	file, err := os.OpenFile(term.saved, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	term.check(err)
	_, err = fmt.Fprintln(file, line)
	term.check(errors.Join(err, file.Close()))
}

func (term *terminal) export(name, value string) { term.save("export " + name + "=" + quote(value)) }

func (term *terminal) write(name, content string) {
	path := filepath.Join(term.dir, name)
	term.check(os.MkdirAll(filepath.Dir(path), 0o755))
	term.check(os.WriteFile(path, []byte(term.withFreePorts(content)), 0o644))
}

var loopback = regexp.MustCompile(`(localhost|127\.0\.0\.1):\d+`)

func (term *terminal) withFreePorts(text string) string {
	return loopback.ReplaceAllStringFunc(text, func(address string) string {
		host, port, _ := strings.Cut(address, ":")
		if term.ports[port] == "" {
			_, term.ports[port], _ = strings.Cut(testenv.Address(), ":")
		}
		return host + ":" + term.ports[port]
	})
}

// follow takes a step. It ends the test if the output is not what the page shows, since later steps build on it.
func (term *terminal) follow(s step) {
	term.t.Helper()
	if s.file != "" {
		term.write(s.file, s.content)
		return
	}
	command := term.withFreePorts(strings.TrimSpace(s.command))
	shown := term.withFreePorts(s.output)

	var got string
	exit := 0
	if server, inBackground := strings.CutSuffix(command, " &"); inBackground {
		shown += "…\n" // it may have gone on to say more
		got = term.start(server, shown)
	} else {
		got, exit = term.run(command)
	}
	if exit != s.exit || !matches(shown, got) {
		const report = "%s: $ %s\n--- the page shows, with exit status %d:\n%s--- it gave, with exit status %d:\n%s"
		term.t.Fatalf(report, s.place, command, s.exit, shown, exit, got)
	}
}

// run returns a command's stdout and stderr together, as a terminal shows them.
func (term *terminal) run(command string) (output string, exit int) {
	const wrapper = `source "$0"
set -o allexport -o pipefail
eval "$1"
status=$?
{ export -p; printf 'cd %q\n' "$PWD"; } >"$0"
exit $status`

	ctx, cancel := context.WithTimeout(term.t.Context(), patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-c", wrapper, term.saved, command)
	shell.WaitDelay = time.Second
	said, err := shell.CombinedOutput()
	if shell.ProcessState == nil {
		term.t.Fatal(err)
	}
	return string(said), shell.ProcessState.ExitCode()
}

// start leaves a command running until the test ends. It returns once the command has printed what is shown.
func (term *terminal) start(command, shown string) (output string) {
	process := &testenv.Process{
		Command: []string{"bash", "-c", `source "$0"; eval "exec $1"`, term.saved, command},
		Log:     filepath.Join(term.t.TempDir(), "log"),
	}
	term.check(process.Start())
	term.t.Cleanup(func() { _ = process.Stop() }) // not every program exits with 0 on a signal
	testenv.Eventually(func() bool {
		output = process.Said()
		return matches(shown, output)
	})
	return output
}
