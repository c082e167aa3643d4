package mayfly_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/engines"
)

func Example() {
	ctx := context.Background()
	config := mayfly.DefaultConfig()

	// This takes minutes, once for each machine.
	if err := mayfly.Setup(ctx, config, mayfly.SetupOptions{}); err != nil {
		log.Panic(err)
	}
	sb, err := mayfly.New(ctx, config)
	if err != nil {
		log.Panic(err)
	}
	defer sb.Close()

	res, err := sb.Run(ctx, mayfly.Request{
		Code:  "import csv; sum(int(row['units']) for row in csv.DictReader(open('sales.csv')))",
		Files: []mayfly.File{{Name: "sales.csv", Data: []byte("item,units\ntea,3\ncake,4\n")}},
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(res.Status, res.Engine, res.Value.Text)
	// Output: success wasm 7
}

// What goes wrong in the code is a result, with a message to hand back to the model.
func ExampleSandbox_Run_failures() {
	ctx := context.Background()
	sb, err := mayfly.New(ctx, mayfly.DefaultConfig())
	if err != nil {
		log.Panic(err)
	}
	defer sb.Close()

	for _, request := range []mayfly.Request{
		{Code: "{}['price']"},
		{Code: "import socket"},
		{Code: "while True: pass", Timeout: 50 * time.Millisecond},
	} {
		res, err := sb.Run(ctx, request)
		if err != nil {
			log.Panic(err)
		}
		fmt.Printf("%s: %s\n", res.Status, res.Error.Message)
	}
	// Output:
	// failed: 'price'
	// denied: line 1: the network rule denies socket. There is no network: pass the data in as an input file.
	// timeout: the code was stopped at its time limit of 50ms: look for a loop that never ends, or do less in one run
}

func ExampleRequest_stream() {
	ctx := context.Background()
	sb, err := mayfly.New(ctx, mayfly.DefaultConfig())
	if err != nil {
		log.Panic(err)
	}
	defer sb.Close()

	_, err = sb.Run(ctx, mayfly.Request{
		Code:   "for step in range(2): print('step', step)",
		Stream: func(e mayfly.Event) { fmt.Print(e.Text) },
	})
	if err != nil {
		log.Panic(err)
	}
	// Output:
	// step 0
	// step 1
}

// A notebook carries variables from one run to the next, though each run has a new sandbox.
func ExampleRequest_notebook() {
	ctx := context.Background()
	sb, err := mayfly.New(ctx, mayfly.DefaultConfig())
	if err != nil {
		log.Panic(err)
	}
	defer sb.Close()

	for _, code := range []string{"prices = [3, 4]; len(prices)", "sum(prices)"} {
		res, err := sb.Run(ctx, mayfly.Request{Code: code, Notebook: "chat-1"})
		if err != nil {
			log.Panic(err)
		}
		fmt.Printf("step %d: %s\n", res.Notebook.Step, res.Value.Text)
	}
	// Output:
	// step 1: 2
	// step 2: 7
}

func ExampleSandbox_Describe() {
	ctx := context.Background()
	sb, err := mayfly.New(ctx, mayfly.DefaultConfig())
	if err != nil {
		log.Panic(err)
	}
	defer sb.Close()

	file := mayfly.File{Name: "sales.csv", Data: []byte("item;price\ntea;2,50\ncake;3,75\n")}
	description, err := sb.Describe(ctx, mayfly.DescribeRequest{File: file})
	if err != nil {
		log.Panic(err)
	}
	for _, column := range description.Columns {
		fmt.Println(column.Name, column.Type, column.Max)
	}
	// Output:
	// item text tea
	// price float 3.75
}

func ExampleLimitError() {
	ctx := context.Background()
	config := mayfly.DefaultConfig()
	config.Limits.Stdin = 4
	sb, err := mayfly.New(ctx, config)
	if err != nil {
		log.Panic(err)
	}
	defer sb.Close()

	_, err = sb.Run(ctx, mayfly.Request{Code: "input()", Stdin: "too long"})
	fmt.Println(errors.Is(err, mayfly.ErrInvalidRequest))
	var limit *mayfly.LimitError
	if errors.As(err, &limit) {
		fmt.Println(limit.Setting, limit.Limit)
	}
	// Output:
	// true
	// limits.stdin 4
}

// A dryRun is an engine that only says what it was given. A real one would run the code in a sandbox of its own.
type dryRun struct{}

func (dryRun) Info() engines.Info { return engines.Info{Name: "dry-run", Modules: []string{"torch"}} }
func (dryRun) Close() error       { return nil }

func (dryRun) Run(_ context.Context, job engines.Job) (engines.Outcome, error) {
	_, err := fmt.Fprintf(job.Stdout, "got %q", job.Code)
	return engines.Outcome{Status: engines.Success}, err
}

// The router sends code to a program's own engine when that has a module that wasm lacks.
func ExampleNewWithOptions() {
	ctx := context.Background()
	sb, err := mayfly.NewWithOptions(ctx, mayfly.DefaultConfig(), mayfly.Options{
		Logger:  slog.New(slog.NewJSONHandler(os.Stderr, nil)),
		Engines: []engines.Engine{dryRun{}},
	})
	if err != nil {
		log.Panic(err)
	}
	defer sb.Close()

	res, err := sb.Run(ctx, mayfly.Request{Code: "import torch"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%s (%s): %s\n", res.Engine, res.Route.Reason, res.Stdout)
	// Output: dry-run (needs torch): got "import torch"
}
