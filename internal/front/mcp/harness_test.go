package mcp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/mcp/upstream"
	"github.com/mayfly-sandbox/mayfly/internal/front/outdir"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func startSandbox(t *testing.T) *mayfly.Sandbox {
	config := mayfly.DefaultConfig()
	config.Runtime.Dir = testenv.Runtime()
	config.GVisor.Host = testenv.NoDocker
	sandbox := must(mayfly.New(t.Context(), config))
	t.Cleanup(func() { check(sandbox.Close()) })
	return sandbox
}

// A host is a client of "mayfly mcp --dir DIR --out DIR/out".
type host struct {
	t       *testing.T
	dir     string
	session *Session
	client  *sdk.ClientSession
}

// connect gives the host a new folder, and the test's notebook.
func connect(t *testing.T, sandbox *mayfly.Sandbox, name string) *host {
	return connectWith(t, sandbox, name, nil)
}

func connectWith(t *testing.T, sandbox *mayfly.Sandbox, name string, servers *upstream.Servers) *host {
	dir := t.TempDir()
	folder := Folder{In: must(os.OpenRoot(dir)), Out: must(outdir.Open(filepath.Join(dir, "out")))}
	session := &Session{
		Config:   sandbox.Config(),
		Sandbox:  sandbox,
		Queue:    mayfly.NewQueue(sandbox.Config()),
		Files:    folder,
		Servers:  servers,
		User:     "local",
		Notebook: t.Name(),
	}

	serverEnd, clientEnd := sdk.NewInMemoryTransports()
	must(session.newServer(t.Context()).Connect(t.Context(), serverEnd, nil))
	client := must(sdk.NewClient(&sdk.Implementation{Name: name}, nil).Connect(t.Context(), clientEnd, nil))
	t.Cleanup(func() {
		_ = client.Close()
		check(folder.In.Close())
		check(folder.Out.Close())
	})
	return &host{t: t, dir: dir, session: session, client: client}
}

func (h *host) write(name, content string) {
	check(os.WriteFile(filepath.Join(h.dir, name), []byte(content), 0o600))
}

func (h *host) read(name string) string {
	return string(must(os.ReadFile(filepath.Join(h.dir, name))))
}

func (h *host) tool(name string) *sdk.Tool {
	for _, tool := range must(h.client.ListTools(h.t.Context(), nil)).Tools {
		if tool.Name == name {
			return tool
		}
	}
	return nil
}

// expect calls a tool with JSON. The reply's text must have the wanted one in it.
func (h *host) expect(want, tool, arguments string) *sdk.CallToolResult {
	h.t.Helper()
	call := &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	result := must(h.client.CallTool(h.t.Context(), call))
	if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, want) {
		h.t.Errorf("%s %s: want %q, got %q", tool, arguments, want, text)
	}
	return result
}

func (h *host) run(want, code string) *sdk.CallToolResult {
	h.t.Helper()
	return h.expect(want, "run_python", string(must(json.Marshal(map[string]string{"code": code}))))
}
