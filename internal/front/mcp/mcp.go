// Package mcp offers the sandbox to a model as tools of the Model Context Protocol.
package mcp

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
)

// Options are what the tools stand on.
type Options struct {
	Config  mayfly.Config
	Sandbox *mayfly.Sandbox
	Lanes   *admission.Lanes
	Files   Files
	Version string
}

// A Caller is who uses the tools.
type Caller struct {
	Account, User string
	Notebook      string // empty if nothing carries from call to call
	// Explain, if set, makes an error fit for the caller to see.
	Explain func(error) error

	present context.Context
}

type callerKey struct{}

// WithCaller says whose calls these are. They end when the context does.
func WithCaller(ctx context.Context, c Caller) context.Context {
	c.present = ctx
	return context.WithValue(ctx, callerKey{}, c)
}

// ServeStdio serves one client, until it closes standard input.
func ServeStdio(ctx context.Context, o Options, user, notebook string) error {
	return newServer(o).Run(WithCaller(ctx, Caller{Account: user, User: user, Notebook: notebook}), &sdk.StdioTransport{})
}

// Handler serves streamable HTTP. It keeps nothing between requests, so that any server
// can take any. Each must come [WithCaller], with its origin and size already checked.
func Handler(o Options) http.Handler {
	server := newServer(o)
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1,
	})
}

type tools struct{ Options }

func newServer(o Options) *sdk.Server {
	t := tools{o}
	server := sdk.NewServer(&sdk.Implementation{Name: "mayfly", Version: o.Version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		// The description names the caller's files.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	sdk.AddTool(server, &sdk.Tool{
		Name: "run_python", Title: "Run Python", Annotations: &sdk.ToolAnnotations{OpenWorldHint: new(false), DestructiveHint: new(false)},
	}, t.runPython)
	sdk.AddTool(server, &sdk.Tool{
		Name: "describe_file", Title: "Describe a CSV file", Description: aboutDescribing,
		Annotations: &sdk.ToolAnnotations{OpenWorldHint: new(false), ReadOnlyHint: true},
	}, t.describeFile)
	sdk.AddTool(server, &sdk.Tool{
		Name: "reset_notebook", Title: "Start afresh", Description: "Forgets the variables, imports and files of earlier calls to run_python.",
		Annotations: &sdk.ToolAnnotations{OpenWorldHint: new(false), IdempotentHint: true},
	}, t.resetNotebook)
	server.AddReceivingMiddleware(t.middleware)
	return server
}

// middleware ends a call when its caller goes, which the SDK does not do for every
// version of the protocol, and describes run_python as things stand when it is asked.
func (t tools) middleware(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		caller, ok := ctx.Value(callerKey{}).(Caller)
		if !ok {
			return nil, errors.New("the request has no caller")
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(caller.present, cancel)()
		result, err := next(ctx, method, request)
		if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
			list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(tool *sdk.Tool) bool { return tool.Name == "reset_notebook" && caller.Notebook == "" })
			for i, tool := range list.Tools {
				if described := *tool; tool.Name == "run_python" {
					described.Description = t.description(ctx, caller)
					list.Tools[i] = &described
				}
			}
		}
		return result, err
	}
}

func (c Caller) explain(err error) error {
	if _, theirs := errors.AsType[fileError](err); theirs || c.Explain == nil {
		return err
	}
	return c.Explain(err)
}

type runArguments struct {
	Code      string   `json:"code" jsonschema:"The Python to run"`
	Files     []string `json:"files,omitempty" jsonschema:"Files, folders or patterns such as *.csv to put in /mnt/data, besides those that the code names"`
	Stdin     string   `json:"stdin,omitempty" jsonschema:"The code's standard input"`
	TimeoutMS uint32   `json:"timeout_ms,omitempty" jsonschema:"A time limit lower than the usual one"`
}

func (t tools) runPython(ctx context.Context, _ *sdk.CallToolRequest, a runArguments) (*sdk.CallToolResult, *runReply, error) {
	caller := ctx.Value(callerKey{}).(Caller)
	result, err := admission.Do(ctx, t.Lanes, admission.Claim{Account: caller.Account, User: caller.User}, func(slot mayfly.Slot) (*mayfly.Result, error) {
		files, release, err := t.inputs(ctx, caller, a.Code, a.Files)
		if err != nil {
			return nil, err
		}
		defer release()
		return t.Sandbox.Run(ctx, mayfly.Request{
			Slot: slot, Code: a.Code, Stdin: a.Stdin, Files: files, User: caller.User, Notebook: caller.Notebook,
			Timeout: time.Duration(a.TimeoutMS) * time.Millisecond,
		})
	})
	if err != nil {
		return nil, nil, caller.explain(err)
	}
	content, reply := t.reply(ctx, caller, result)
	// The SDK would give an error no structured content.
	return &sdk.CallToolResult{Content: content, StructuredContent: reply, IsError: result.Error != nil}, reply, nil
}
