package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// TestMain lets the test's own program be a server, or a mayfly that has one.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "be-a-server":
		fmt.Println("Welcome!\n" + `{"level": "info"}`)
		fmt.Fprintln(os.Stderr, "starting with", os.Getenv("TOKEN"))
		_ = newShop(os.Getenv("JOURNAL")).Run(context.Background(), &sdk.StdioTransport{})
	case "be-a-client":
		servers := must(Load(optionsFor(os.Getenv("SERVERS"), slog.New(slog.DiscardHandler), "*/stay")))
		stay := must(servers.Offer(context.Background())).Functions[0]
		fmt.Println(string(must(stay.Func(context.Background(), json.RawMessage("{}")))))
		time.Sleep(time.Minute)
	default:
		m.Run()
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func toJSON(value any) string { return string(must(json.Marshal(value))) }

// newShop returns a server of the Go SDK's. It writes the name of each call in the journal, which is a file.
func newShop(journal string) *sdk.Server {
	note := func(event string) {
		file := must(os.OpenFile(journal, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
		must(file.WriteString(event + " "))
		check(file.Close())
	}
	shop := sdk.NewServer(&sdk.Implementation{Name: "shop"}, &sdk.ServerOptions{PageSize: 3})
	add := func(name, schema string, tool func(ctx context.Context, arguments json.RawMessage) any) {
		handler := func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			note(name)
			result := &sdk.CallToolResult{}
			switch value := tool(ctx, request.Params.Arguments).(type) {
			case error:
				result.SetError(value)
			default:
				result.StructuredContent = value
			}
			return result, nil
		}
		shop.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(schema)}, handler)
	}

	const anything = `{"type":"object"}`
	add("echo", `{"type":"object","properties":{"z":{},"a":{}}}`, func(_ context.Context, given json.RawMessage) any {
		return given
	})
	add("fail", anything, func(_ context.Context, given json.RawMessage) any { return fmt.Errorf("bad: %s", given) })
	add("large", anything, func(context.Context, json.RawMessage) any { return []string{strings.Repeat("x", 2<<20)} })
	add("surroundings", anything, func(context.Context, json.RawMessage) any {
		return append(os.Environ(), must(os.Getwd()))
	})
	add("wait", anything, func(ctx context.Context, _ json.RawMessage) any {
		<-ctx.Done()
		note("cancelled")
		return ctx.Err()
	})
	add("die", anything, func(context.Context, json.RawMessage) any {
		os.Exit(3)
		return nil
	})
	// This starts a process that heeds neither the end of its input nor SIGTERM.
	add("stay", anything, func(context.Context, json.RawMessage) any {
		signal.Ignore(syscall.SIGTERM)
		child := exec.Command("sleep", "120")
		check(child.Start())
		return []int{os.Getpid(), child.Process.Pid}
	})
	add("refused", `{"type":"object","properties":{"a":{"$ref":"other.json"}}}`, nil)
	return shop
}

// A fixture is a shop, and the servers that reach it.
type fixture struct {
	t       *testing.T
	journal string
	log     syncBuffer
	servers *Servers
	offer   Offer
}

func newFixture(t *testing.T) *fixture {
	return &fixture{t: t, journal: filepath.Join(t.TempDir(), "journal")}
}

var transports = []string{"stdio", "http", "stateless", "sse"}

// entry returns the shop's entry. Over HTTP, the requests pass through the wrapper if there is one.
func (f *fixture) entry(transport string, wrap func(http.Handler) http.Handler) map[string]any {
	if transport == "stdio" {
		env := map[string]string{"JOURNAL": f.journal, "TOKEN": "t0ken-of-env", "GORACE": "atexit_sleep_ms=0"}
		return map[string]any{"command": must(os.Executable()), "args": []string{"be-a-server"}, "env": env}
	}
	shop := newShop(f.journal)
	getShop := func(*http.Request) *sdk.Server { return shop }
	options := &sdk.StreamableHTTPOptions{}
	if transport == "stateless" {
		options = &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true}
	}
	kind := "http"
	var handler http.Handler = sdk.NewStreamableHTTPHandler(getShop, options)
	if transport == "sse" {
		kind = "sse"
		handler = sdk.NewSSEHandler(getShop, nil)
	}
	if wrap != nil {
		handler = wrap(handler)
	}
	site := httptest.NewServer(handler)
	f.t.Cleanup(site.Close)
	headers := map[string]string{"Authorization": "Bearer t0ken-of-header"}
	return map[string]any{"type": kind, "url": site.URL, "headers": headers}
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "servers.json")
	check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func optionsFor(file string, logger *slog.Logger, allow ...string) Options {
	list := must(ParseAllowList(allow))
	return Options{File: file, Allow: list, StartTimeout: time.Minute, MessageBytes: 1 << 20, Logger: logger}
}

func (f *fixture) load(entries map[string]any, allow ...string) *fixture {
	file := writeFile(f.t, toJSON(map[string]any{"mcpServers": entries}))
	f.servers = must(Load(optionsFor(file, slog.New(slog.NewTextHandler(&f.log, nil)), allow...)))
	f.t.Cleanup(f.servers.Close)
	return f
}

func (f *fixture) start(entries map[string]any, allow ...string) *fixture {
	f.load(entries, allow...)
	f.offer = must(f.servers.Offer(f.t.Context()))
	return f
}

func startShop(t *testing.T, transport string, wrap func(http.Handler) http.Handler) *fixture {
	f := newFixture(t)
	return f.start(map[string]any{"shop": f.entry(transport, wrap)}, "shop/*")
}

func eachTransport(t *testing.T, test func(t *testing.T, f *fixture)) {
	for _, transport := range transports {
		t.Run(transport, func(t *testing.T) { test(t, startShop(t, transport, nil)) })
	}
}

// call returns the result, or "error: " and the error.
func (f *fixture) call(ctx context.Context, name, arguments string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for _, function := range f.offer.Functions {
		if function.Name != name {
			continue
		}
		result, err := function.Func(ctx, json.RawMessage(arguments))
		if err != nil {
			return "error: " + err.Error()
		}
		return string(result)
	}
	return "no function " + name + ": " + f.log.String()
}

func (f *fixture) expect(want, name, arguments string) {
	f.t.Helper()
	contains(f.t, f.call(f.t.Context(), name, arguments), want)
}

func (f *fixture) calls() string {
	text, _ := os.ReadFile(f.journal) // there is none before the first call
	return strings.TrimSpace(string(text))
}

func (f *fixture) names() string {
	var names []string
	for _, function := range f.offer.Functions {
		names = append(names, function.Name)
	}
	return strings.Join(names, " ")
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in %.2000q", want, text)
		}
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never: %s", what)
		}
	}
}

// hasEnded counts a zombie, since in a container nothing may reap it.
func hasEnded(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) != nil || bytes.Contains(status, []byte(") Z "))
}

type syncBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}
