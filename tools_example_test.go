package mayfly_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func ExampleStubs() {
	type Order struct {
		Placed time.Time `json:"placed"`
		Total  float64   `json:"total" jsonschema:"In euros"`
		Note   *string   `json:"note,omitempty"`
	}
	type Query struct {
		Customer string `json:"customer" jsonschema:"The customer's ID"`
		Limit    int    `json:"limit,omitempty"`
	}
	orders := mayfly.NewTool("get_orders", "Orders of one customer.", func(context.Context, Query) ([]Order, error) {
		return nil, nil
	})
	fmt.Print(mayfly.Stubs(orders))
	// Output:
	// from typing import NotRequired, TypedDict
	//
	// class GetOrdersResult(TypedDict):
	//     placed: str  # (format "date-time")
	//     total: float  # In euros
	//     note: NotRequired[str | None]
	//
	// def get_orders(customer: str, limit: int = ...) -> list[GetOrdersResult]:
	//     """Orders of one customer.
	//
	//     Args:
	//         customer: The customer's ID
	//     """
}

func BenchmarkToolCall(b *testing.B) {
	config := testConfig()
	config.Tools.Calls = b.N
	sandbox, err := mayfly.New(b.Context(), config)
	if err != nil {
		b.Fatal(err)
	}
	defer sandbox.Close()
	type sum struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	add := mayfly.NewTool("add", "", func(_ context.Context, in sum) (int, error) { return in.A + in.B, nil })
	request := mayfly.Request{Code: fmt.Sprintf("for i in range(%d): add(i, 1)", b.N), Tools: []mayfly.Tool{add}}

	b.ResetTimer()
	result, err := sandbox.Run(b.Context(), request)
	if err != nil || result.Error != nil {
		b.Fatal(err, result)
	}
}
