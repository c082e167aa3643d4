package mayfly_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/cases"
)

// An application has tools, and notes each call that reaches it.
type application struct {
	mutex   sync.Mutex
	calls   []string
	arrived int
	allHere chan struct{}
}

func newApplication() *application { return &application{allHere: make(chan struct{})} }

type order struct {
	ID       int     `json:"id"`
	Customer string  `json:"customer"`
	Total    float64 `json:"total"`
}

func (a *application) tools() []mayfly.Tool {
	type sum struct {
		A int `json:"a"`
		B int `json:"b,omitempty"`
	}
	type count struct {
		Count int `json:"count"`
	}
	echo := func(_ context.Context, arguments json.RawMessage) (json.RawMessage, error) { return arguments, nil }
	meet := mayfly.NewTool("meet", "Answers once so many calls are in progress.", a.meet)
	meet.Async = true

	all := []mayfly.Tool{
		meet,
		mayfly.NewTool("add", "Adds.", func(_ context.Context, in sum) (int, error) { return in.A + in.B, nil }),
		mayfly.NewTool("orders", "", func(_ context.Context, in count) (orders []order, _ error) {
			for i := range in.Count {
				orders = append(orders, order{ID: i, Customer: fmt.Sprint("customer ", i%7), Total: float64(i) + 0.5})
			}
			return orders, nil
		}),
		mayfly.NewTool("fail", "", func(context.Context, struct{}) (any, error) {
			return nil, errors.New("no luck with 31415926")
		}),
		mayfly.NewTool("crash", "", func(context.Context, struct{}) (any, error) { panic("a private matter") }),
		{Name: "echo", Parameters: []byte(`{"type": "object"}`), Func: echo},
		{
			Name:       "search",
			Parameters: []byte(`{"properties": {"from": {}, "max-rows": {}}, "required": ["from"]}`),
			Func:       echo,
		},
	}
	for i, tool := range all {
		all[i].Func = func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
			a.mutex.Lock()
			a.calls = append(a.calls, tool.Name+string(arguments))
			a.mutex.Unlock()
			return tool.Func(ctx, arguments)
		}
	}
	return all
}

// quickTools leaves out those that take as long, or as much memory, as they are asked to.
func (a *application) quickTools() []mayfly.Tool {
	return slices.DeleteFunc(a.tools(), func(t mayfly.Tool) bool { return t.Name == "meet" || t.Name == "orders" })
}

type meeting struct {
	N  int `json:"n"`
	Of int `json:"of"`
}

func (a *application) meet(ctx context.Context, in meeting) (int, error) {
	a.mutex.Lock()
	a.arrived++
	if a.arrived == in.Of {
		close(a.allHere)
	}
	a.mutex.Unlock()
	select {
	case <-a.allHere:
		return in.N, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (a *application) called() string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return strings.Join(slices.Sorted(slices.Values(a.calls)), " ")
}

func startForTools(t *testing.T, dockerHost string) *mayfly.Sandbox {
	return start(t, func(c *mayfly.Config) {
		c.GVisor.Host = dockerHost
		c.Tools.Calls = 20
		c.Tools.CallsAtOnce = 8
		c.Tools.ResultBytes = 8 << 20
	})
}

// toolCases runs the cases in a file, or those whose titles are given.
func toolCases(t *testing.T, sandbox *mayfly.Sandbox, file, engine string, titles ...string) {
	keys := []string{"value", "error", "traceback", "stdout", "calls", "escalated"}
	ran := 0
	for _, c := range cases.Read(t, os.DirFS("testdata/tools"), file, keys) {
		_, title, _ := strings.Cut(c.Name, "/")
		if len(titles) > 0 && !slices.Contains(titles, title) {
			continue
		}
		ran++
		t.Run(title, func(t *testing.T) { checkToolCase(t, sandbox, c, engine) })
	}
	if ran < len(titles) {
		t.Errorf("%s has only %d of the cases %q", file, ran, titles)
	}
}

func checkToolCase(t *testing.T, sandbox *mayfly.Sandbox, c cases.Case, engine string) {
	app := newApplication()
	want := mayfly.StatusSuccess
	if _, fails := c.Get("error"); fails {
		want = mayfly.StatusFailed
	}
	result := run(t, sandbox, mayfly.Request{Code: c.Code, Engine: engine, Tools: app.tools()}, want)
	if result.Error != nil {
		c.Contains(t, "error", result.Error.Type+": "+result.Error.Message)
		c.Contains(t, "traceback", result.Error.Traceback)
	}
	var value string
	if result.Value != nil {
		value = result.Value.Text
	}
	c.Equal(t, "value", value)
	c.Equal(t, "stdout", result.Stdout)
	c.Equal(t, "calls", app.called())
	c.Equal(t, "escalated", fmt.Sprint(result.Route.Escalated))
}
