package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
)

// A server is an entry of the file, with its connection. If that is lost, the next call makes another.
type server struct {
	entry
	options  Options
	logger   *slog.Logger
	redact   func(string) string
	lifetime context.Context

	turn     chan struct{} // a lock on current, for which a call can stop waiting
	current  *connection
	sessions sync.WaitGroup // done when every session is closed
}

func newServer(lifetime context.Context, e entry, options Options, redact func(string) string) *server {
	return &server{
		entry:    e,
		options:  options,
		logger:   options.Logger.With("server", e.name),
		redact:   redact,
		lifetime: lifetime,
		turn:     make(chan struct{}, 1),
	}
}

func (s *server) connection(ctx context.Context) (*connection, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.lifetime.Err() != nil {
		return nil, errors.New("mayfly is stopping")
	}
	if s.current != nil && s.current.isAlive(ctx) {
		return s.current, nil
	}
	var err error
	s.current, err = s.connect(ctx)
	return s.current, err
}

// close must follow the end of the lifetime.
func (s *server) close() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.sessions.Wait()
}

// functions returns the allowed tools of a list. They have no names yet.
func (s *server) functions(listed []json.RawMessage) []Function {
	var functions []Function
	seen := map[string]bool{}
	for _, text := range listed {
		var tool struct {
			Name         string          `json:"name"`
			Title        string          `json:"title"`
			Description  string          `json:"description"`
			InputSchema  json.RawMessage `json:"inputSchema"`
			OutputSchema json.RawMessage `json:"outputSchema"`
		}
		err := json.Unmarshal(text, &tool)
		if !s.options.Allow.allows(s.name, tool.Name) {
			continue
		}
		if err != nil || tool.Name == "" || seen[tool.Name] {
			s.logger.Warn("a tool is left out", "tool", tool.Name, "cause", "it is malformed, or is listed twice")
			continue
		}
		seen[tool.Name] = true

		returns, isWrapped := unwrapSchema(tool.OutputSchema)
		call := func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
			result, err := s.call(ctx, tool.Name, arguments)
			if err == nil {
				result, err = valueOf(result, isWrapped)
			}
			if err != nil {
				return nil, errors.New(s.redact(err.Error()))
			}
			return result, nil
		}
		functions = append(functions, Function{Server: s.name, Original: tool.Name, Tool: mayfly.Tool{
			Description: cmp.Or(tool.Description, tool.Title),
			Parameters:  tool.InputSchema,
			Returns:     returns,
			Func:        call,
		}})
	}
	return functions
}

// call sends a call at most once, and returns the result as the server wrote it.
func (s *server) call(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(s.lifetime, cancel)
	defer stop()

	c, err := s.connection(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s was not called, because the MCP server %q cannot be reached: %w", tool, s.name, err)
	}
	x, ctx, finish := newExchange(ctx, methodCall)
	defer finish()
	_, err = c.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
	switch {
	case x.result() != nil:
		return x.result(), nil
	case x.refusal() != nil:
		return nil, fmt.Errorf("the MCP server %q answered with an error: %s", s.name, x.refusal().Message)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}

	// A server that is only busy still has the session, and whatever it keeps there. Over SSE, the SDK gives it up.
	status := int(x.status.Load())
	isBusy := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
	if !isBusy || s.transport == overSSE {
		c.retire()
	}
	err = cmp.Or(err, errors.New("its answer has no result"))
	s.logger.Warn("a call got no answer", "tool", tool, "cause", s.redact(err.Error()))
	return nil, fmt.Errorf("the MCP server %q gave no answer to %s: %w. The call may have had its effect, "+
		"so it was not sent again. A later call may succeed", s.name, tool, err)
}
