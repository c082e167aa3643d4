package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// handshakeVersion is the last version of the protocol that begins with "initialize".
	handshakeVersion = "2025-11-25"
	// maxPages ends a list whose server always gives another cursor.
	maxPages = 1000
	// maxIdle is how long a session over HTTP is trusted to be there without asking.
	maxIdle = time.Minute
)

var errTooLarge = errors.New("it sent a message that is too large (tools.result_bytes)")

// A connection is one session with a server.
type connection struct {
	session *sdk.ClientSession
	tools   []json.RawMessage
	usedAt  time.Time

	// usable ends when no more calls should be sent. Those in progress may finish, and then the session is closed.
	usable context.Context
	retire context.CancelFunc
}

// connect starts or reaches the server, and lists its tools.
func (s *server) connect(ctx context.Context) (*connection, error) {
	timeout := s.options.StartTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("it did not list its tools within %v (--start-timeout)", timeout))
	defer cancel()

	session, err := s.negotiate(ctx)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	c := &connection{session: session, usedAt: time.Now()}
	c.usable, c.retire = context.WithCancel(s.lifetime)
	s.sessions.Go(func() {
		_ = session.Wait() // a call that it failed has the cause
		c.retire()
	})
	s.sessions.Go(func() {
		<-c.usable.Done()
		_ = session.Close() // the server may be gone already
	})

	c.tools, err = listTools(ctx, session)
	if err != nil {
		c.retire()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return c, nil
}

// isAlive asks after a session that has been idle. Servers forget those, and a call that found that out would fail,
// since no call is sent twice.
func (c *connection) isAlive(ctx context.Context) bool {
	if c.session.ID() != "" && time.Since(c.usedAt) > maxIdle {
		if c.session.Ping(ctx, nil) != nil && ctx.Err() == nil {
			c.retire()
		}
	}
	c.usedAt = time.Now()
	return c.usable.Err() == nil
}

// negotiate tries the newest protocol first only over HTTP, where an older server refuses it with a status. Elsewhere
// an older server may crash or stay silent at a first message that it does not know.
func (s *server) negotiate(ctx context.Context) (*sdk.ClientSession, error) {
	if s.transport == overHTTP {
		return s.openSession(ctx, "")
	}
	session, err := s.openSession(ctx, handshakeVersion)
	if _, isRefusal := errors.AsType[*jsonrpc.Error](err); isRefusal && !errors.Is(err, sdk.ErrConnectionClosed) {
		return s.openSession(ctx, "")
	}
	return session, err
}

func (s *server) openSession(ctx context.Context, version string) (*sdk.ClientSession, error) {
	requests := &roundTripper{server: s}
	web := &http.Client{Transport: requests}
	limit := int(s.options.MessageBytes)
	var transport sdk.Transport
	switch s.transport {
	case overStdio:
		transport = stdioTransport{server: s}
	case overSSE:
		transport = &sdk.SSEClientTransport{Endpoint: s.url.String(), HTTPClient: web, MaxEventSize: limit}
	default:
		transport = &sdk.StreamableClientTransport{Endpoint: s.url.String(), HTTPClient: web, MaxEventSize: limit}
	}

	client := sdk.NewClient(&sdk.Implementation{Name: clientName, Version: s.options.Version}, &sdk.ClientOptions{
		Capabilities:   &sdk.ClientCapabilities{}, // a server can ask nothing of mayfly
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	})
	client.AddSendingMiddleware(sendOnce)
	session, err := client.Connect(ctx, &tap{transport: transport}, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return nil, err
	}
	requests.version.Store(&session.InitializeResult().ProtocolVersion)
	return session, nil
}

func listTools(ctx context.Context, session *sdk.ClientSession) ([]json.RawMessage, error) {
	var tools []json.RawMessage
	cursor := ""
	for range maxPages {
		x, ctx, cancel := newExchange(ctx, methodList)
		_, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		cancel()
		// The SDK fails a whole page over one bad tool, so its error counts only if there is no page.
		if x.result() == nil && err != nil {
			return nil, err
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if json.Unmarshal(x.result(), &page) != nil {
			return nil, errors.New("its list of tools is malformed")
		}
		tools = append(tools, page.Tools...)
		if page.NextCursor == "" {
			return tools, nil
		}
		cursor = page.NextCursor
	}
	return nil, fmt.Errorf("its list of tools has more than %d pages", maxPages)
}
