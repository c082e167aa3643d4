// Package mcp offers the sandbox to a model as tools of the Model Context Protocol, over standard input and output
// ([ServeStdio]) or over HTTP ([Routes]).
package mcp

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/mcp/upstream"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// A Session is the tools as one caller has them.
type Session struct {
	Config  mayfly.Config
	Sandbox *mayfly.Sandbox
	Queue   *mayfly.Queue
	Files   Files
	Version string

	// Servers, unless it is nil, give the code their tools as functions.
	Servers *upstream.Servers

	Account  string // whose share of the queue the calls draw on
	User     string
	Tenant   string // the ID of the caller's key, if there is one
	Notebook string // empty if nothing carries from call to call

	// log is the request's over HTTP, and is otherwise made with the server.
	log *web.Log

	// key has the caller's own limits, over HTTP.
	key mayfly.Key

	// problemOf, if set, turns an error into one that the caller may see, and logs it.
	problemOf func(error) *web.Problem

	// host is the client's name, if an earlier request over HTTP gave it.
	host string
}

// ServeStdio serves one client, until it closes standard input or the context ends.
func ServeStdio(ctx context.Context, session Session) error {
	return session.newServer(ctx).Run(ctx, &sdk.StdioTransport{})
}

// newServer returns a server whose calls end when the caller's context does.
func (s *Session) newServer(caller context.Context) *sdk.Server {
	if s.log == nil {
		s.log = web.NewLog(s.Sandbox, "mcp", s.User)
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "mayfly", Version: s.Version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ sdk.Request, cacheable *sdk.Cacheable) {
			cacheable.CacheScope = "private" // a description names the caller's files
		},
	})
	s.addTool(server, runPythonTool.Name, s.runPython)
	s.addTool(server, describeFileTool.Name, s.describeFile)
	s.addTool(server, resetNotebookTool.Name, s.resetNotebook)
	server.AddReceivingMiddleware(endWith(caller), s.recovering, s.tailorTools)
	if s.Servers != nil {
		s.addTool(server, describeFunctionsTool.Name, s.describeFunctions)
		server.AddReceivingMiddleware(refuseNesting)
	}
	return server
}

// A toolFunc answers a call. It always gives structured content if it has any, whoever is asking.
type toolFunc func(context.Context, arguments) (*sdk.CallToolResult, error)

// addTool tells the SDK only a tool's name, and leaves the rest to [Session.tailorTools]. Over HTTP a server is made
// for each request, and the SDK would read the whole schema each time.
func (s *Session) addTool(server *sdk.Server, name string, tool toolFunc) {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: &jsonschema.Schema{Type: "object"}}, s.handler(tool))
}

// handler gives a tool's error to the model as the tool's reply, so that the model can act on it.
func (s *Session) handler(tool toolFunc) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result, err := tool(ctx, arguments(request.Params.Arguments))
		if err != nil {
			result = &sdk.CallToolResult{}
			result.SetError(s.forCaller(ctx, err))
		}
		if s.contentOnly(request.ClientInfo()) {
			result.StructuredContent = nil
		}
		return result, nil
	}
}

// endWith ends a call when its caller goes, which the SDK does not do for every version of the protocol.
func endWith(caller context.Context) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			stop := context.AfterFunc(caller, cancel)
			defer stop()
			return next(ctx, method, request)
		}
	}
}

// recovering turns a panic into an error. The SDK answers in goroutines of its own, where a panic would end the
// process.
func (s *Session) recovering(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		panicked := web.Recovering(func() error {
			result, err = next(ctx, method, request)
			return nil
		})
		if panicked != nil {
			return nil, s.forCaller(ctx, panicked)
		}
		return result, err
	}
}

// tailorTools lists the tools as things stand when the client asks, and in the form that suits that client.
func (s *Session) tailorTools(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		listing, isListing := request.(*sdk.ListToolsRequest)
		if err != nil || !isListing {
			return result, err
		}

		offer, err := s.offer(ctx)
		if err != nil {
			return nil, err
		}
		runPython := *runPythonTool
		runPython.Description = s.description(ctx, offer.Functions)
		if len(offer.Functions) > 0 {
			// A host may run a harmless tool without asking, and the code can now do whatever the functions do.
			runPython.Annotations = &sdk.ToolAnnotations{OpenWorldHint: new(true), DestructiveHint: new(true)}
		}
		if s.contentOnly(listing.ClientInfo()) {
			runPython.OutputSchema = nil // a schema would make structured content compulsory
		}
		tools := []*sdk.Tool{describeFileTool, resetNotebookTool, &runPython}
		if s.Notebook == "" {
			tools = []*sdk.Tool{describeFileTool, &runPython}
		}
		if s.Servers != nil {
			tools = slices.Insert(tools, 1, describeFunctionsTool)
		}
		result.(*sdk.ListToolsResult).Tools = tools
		return result, nil
	}
}

// A callerError is about the caller's own arguments or files, so the caller may see it as it is.
type callerError struct{ error }

var errWrongArguments = web.Refusal(http.StatusBadRequest, "a tool's arguments are wrong, or name no file")

// forCaller logs an error, and returns what the caller may see of it.
func (s *Session) forCaller(ctx context.Context, err error) error {
	_, isCallers := errors.AsType[callerError](err)
	switch {
	case isCallers:
		s.log.Refuse(ctx, errWrongArguments)
	case s.problemOf == nil:
		s.log.Refuse(ctx, err)
	}
	return s.visible(err)
}

// visible returns what the caller may see of an error.
func (s *Session) visible(err error) error {
	if _, ok := errors.AsType[callerError](err); ok || s.problemOf == nil {
		return err
	}
	return s.problemOf(err)
}

func (s *Session) claim() mayfly.Claim {
	return mayfly.Claim{Account: s.Account, User: s.User, Memory: s.key.Memory}
}

func textResult(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}
