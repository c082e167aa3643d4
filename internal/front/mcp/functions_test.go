package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/mcp/upstream"
)

// loadServers serves a server of the Go SDK's over HTTP, and counts its requests.
func loadServers(t *testing.T, server *sdk.Server, requests *atomic.Int32) *upstream.Servers {
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	file := filepath.Join(t.TempDir(), "servers.json")
	check(os.WriteFile(file, fmt.Appendf(nil, `{"mcpServers": {"shop": {"url": %q}}}`, site.URL), 0o600))
	servers := must(upstream.Load(upstream.Options{
		File:         file,
		Allow:        must(upstream.ParseAllowList([]string{"shop/*"})),
		StartTimeout: time.Minute,
		MessageBytes: 1 << 20,
		Logger:       slog.New(slog.DiscardHandler),
	}))
	t.Cleanup(servers.Close)
	return servers
}

func newShop() *sdk.Server {
	type query struct {
		Customer string `json:"customer"`
		AtLeast  int    `json:"at-least,omitempty"`
	}
	type order struct {
		Total    int    `json:"total"`
		Customer string `json:"customer"`
	}
	shop := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	getOrder := func(_ context.Context, _ *sdk.CallToolRequest, q query) (*sdk.CallToolResult, order, error) {
		if q.Customer == "" {
			return nil, order{}, fmt.Errorf("no customer %q", q.Customer)
		}
		return nil, order{Total: q.AtLeast + 1, Customer: q.Customer}, nil
	}
	sdk.AddTool(shop, &sdk.Tool{Name: "get-order", Description: "The latest purchase.\nMore."}, getOrder)
	sdk.AddTool(shop, &sdk.Tool{Name: "list", Description: "Finds an order."}, getOrder)
	return shop
}

func TestOtherServersToolsAreFunctions(t *testing.T) {
	sandbox := startSandbox(t)

	t.Run("code calls them", func(t *testing.T) {
		h := connectWith(t, sandbox, "test", loadServers(t, newShop(), new(atomic.Int32)))
		h.run("('Ada', 6)", `order = get_order("Ada", at_least=5); order["customer"], order["total"]`)
		h.run("[1]", `list([shop_list(order["customer"])["total"]])`)
		h.run(`mayfly.ToolError: no customer ""`, `get_order("")`)
		h.run("TypeError: get_order() got a wrong argument", `get_order(5)`)

		tool := h.tool("run_python")
		if !strings.Contains(tool.Description, "get_order(customer: str, at_least: int = ...); shop_list(") {
			t.Error(tool.Description)
		}
		if !*tool.Annotations.OpenWorldHint || !*tool.Annotations.DestructiveHint {
			t.Error("run_python still claims to be harmless")
		}
	})

	t.Run("the model looks them up", func(t *testing.T) {
		h := connectWith(t, sandbox, "test", loadServers(t, newShop(), new(atomic.Int32)))
		name := h.tool("describe_functions").Name
		h.expect("From \"shop\":\nget_order: The latest purchase.\nshop_list: Finds", name, `{}`)
		h.expect("def get_order(customer: str, at_least: int = ...) -> GetOrderResult:", name, `{"names": "get_order"}`)
		h.expect("def shop_list(", name, `{"names": ["shop/list"]}`)
		h.expect("-> GetOrderResult:", name, `{"query": "Purchases"}`)
		h.expect("-> ShopListResult:", name, `{"query": "finds"}`)
		h.expect("No function matches", name, `{"query": "weather"}`)
		h.expect(`no function "get_orders"; the nearest are get_order`, name, `{"names": ["get_orders"]}`)
	})

	t.Run("a cancelled run cancels its call", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancelled := make(chan bool, 1)
		shop := newShop()
		wait := func(ctx context.Context, _ *sdk.CallToolRequest, _ any) (*sdk.CallToolResult, any, error) {
			cancel()
			select {
			case <-ctx.Done():
			case <-time.After(30 * time.Second):
			}
			cancelled <- ctx.Err() != nil
			return nil, nil, nil
		}
		sdk.AddTool(shop, &sdk.Tool{Name: "wait"}, wait)
		h := connectWith(t, sandbox, "test", loadServers(t, shop, new(atomic.Int32)))
		call := &sdk.CallToolParams{Name: "run_python", Arguments: json.RawMessage(`{"code": "wait()"}`)}
		if _, err := h.client.CallTool(ctx, call); err == nil || !<-cancelled {
			t.Error("the call went on")
		}
	})

	t.Run("none hides a builtin", func(t *testing.T) {
		reply := connect(t, sandbox, "test").run("", `import builtins, keyword; print(*dir(builtins), *keyword.kwlist)`)
		names := strings.Fields(reply.Content[0].(*sdk.TextContent).Text)
		shop := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
		for _, name := range names {
			shop.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type": "object"}`)}, nil)
		}
		offer := must(loadServers(t, shop, new(atomic.Int32)).Offer(t.Context()))
		for _, function := range offer.Functions {
			if !strings.HasPrefix(function.Name, "shop_") {
				t.Errorf("%s keeps its name", function.Name)
			}
		}
		if len(offer.Functions) < 150 {
			t.Errorf("only %d were tried", len(offer.Functions))
		}
	})

	t.Run("another mayfly starts no servers", func(t *testing.T) {
		var requests atomic.Int32
		h := connectWith(t, sandbox, "mayfly", loadServers(t, newShop(), &requests))
		if _, err := h.client.ListTools(t.Context(), nil); err == nil || requests.Load() > 0 {
			t.Errorf("%d requests, and %v", requests.Load(), err)
		}
	})

	t.Run("with no servers there is nothing to look up", func(t *testing.T) {
		h := connect(t, sandbox, "test")
		_, err := h.client.CallTool(t.Context(), &sdk.CallToolParams{Name: "describe_functions"})
		if err == nil || h.tool("describe_functions") != nil || *h.tool("run_python").Annotations.OpenWorldHint {
			t.Error("something has changed")
		}
	})
}

func manyFunctions() []upstream.Function {
	var functions []upstream.Function
	for _, name := range numbered("get_thing_%d", 512) {
		tool := mayfly.Tool{Name: name, Description: strings.Repeat("Long. ", 200)}
		functions = append(functions, upstream.Function{Tool: tool})
	}
	return functions
}

func TestLookingUpFitsInAReply(t *testing.T) {
	const size = 4000
	functions := manyFunctions()
	for want, text := range map[string]string{
		"get_thing_100, ":              listFunctions(upstream.Offer{Functions: functions}, size),
		"Ask by name for: get_thing_2": stubsWithin(functions, maxMatches, size),
	} {
		if len(text) > size || !strings.Contains(text, want) || !strings.HasSuffix(text, " more") {
			t.Errorf("%d bytes: %s", len(text), text)
		}
	}
}
