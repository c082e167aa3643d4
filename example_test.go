package mayfly_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

func Example() {
	ctx, config := context.Background(), mayfly.DefaultConfig()
	if err := mayfly.Setup(ctx, config, mayfly.SetupOptions{}); err != nil { // minutes, once for each machine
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
