package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK decodes schemas and results into maps, which lose the order of their members. That order is the order of a
// function's positional arguments, and of a table's columns. So this file takes each answer as the server wrote it.

const (
	methodList = "tools/list"
	methodCall = "tools/call"
)

// An exchange is one request and its answer. It travels in the context, which is all that the SDK passes from a
// call to its transport.
type exchange struct {
	method   string
	sent     atomic.Bool
	status   atomic.Int32 // of HTTP, or 0
	response atomic.Pointer[jsonrpc.Response]
}

type exchangeKey struct{}

// newExchange returns the context for one call of the method. It must be cancelled afterwards.
func newExchange(ctx context.Context, method string) (*exchange, context.Context, context.CancelFunc) {
	x := &exchange{method: method}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, exchangeKey{}, x))
	return x, ctx, cancel
}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// result returns nil unless the server answered with one.
func (x *exchange) result() json.RawMessage {
	response := x.response.Load()
	if response == nil || response.Error != nil {
		return nil
	}
	return response.Result
}

// refusal returns nil unless the server answered with an error.
func (x *exchange) refusal() *jsonrpc.Error {
	response := x.response.Load()
	if response == nil {
		return nil
	}
	refusal, _ := errors.AsType[*jsonrpc.Error](response.Error)
	return refusal
}

// sendOnce stops the SDK from repeating a call, as it does when a server objects to its headers.
func sendOnce(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method == methodCall && exchangeOf(ctx).sent.Swap(true) {
			return nil, errors.New("it wants the call made again")
		}
		return next(ctx, method, request)
	}
}

// A tap is a transport, and then its connection, that gives each exchange its response.
type tap struct {
	sdk.Connection
	transport sdk.Transport
	waiting   sync.Map // of exchanges, by their requests' IDs
}

func (t *tap) Connect(ctx context.Context) (sdk.Connection, error) {
	var err error
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	x := exchangeOf(ctx)
	request, isRequest := message.(*jsonrpc.Request)
	if x != nil && isRequest && request.Method == x.method {
		t.waiting.Store(request.ID, x)
		context.AfterFunc(ctx, func() { t.waiting.Delete(request.ID) })
	}
	return t.Connection.Write(ctx, message)
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	response, isResponse := message.(*jsonrpc.Response)
	if !isResponse {
		return message, err
	}
	found, isAwaited := t.waiting.LoadAndDelete(response.ID)
	if !isAwaited {
		return message, err
	}
	x := found.(*exchange)
	x.response.Store(response)
	if x.method == methodCall && response.Error == nil {
		// A result may be large, so the SDK is spared decoding it.
		return &jsonrpc.Response{ID: response.ID, Result: json.RawMessage(`{"content":[]}`)}, nil
	}
	return message, err
}
