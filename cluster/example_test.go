package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/cluster"
)

// A server runs wasm itself, and sends code that needs a container to the workers.
func Example_server() {
	ctx := context.Background()
	config := mayfly.DefaultConfig()
	config.Cluster.NATSURL = "nats://localhost:4222"
	c, err := cluster.Join(config, cluster.Options{Wait: true})
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()
	go func() {
		if err := c.Maintain(ctx); err != nil {
			log.Print(err)
		}
	}()

	options, err := c.SandboxOptions()
	if err != nil {
		log.Panic(err)
	}
	sandbox, err := mayfly.NewWithOptions(ctx, config, options)
	if err != nil {
		log.Panic(err)
	}
	defer sandbox.Close()

	result, err := sandbox.Run(ctx, mayfly.Request{Code: "import scipy; print(scipy.__version__)"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Print(result.Engine, " ", result.Stdout)
}

// A worker serves until it is interrupted, and then finishes the runs that it has.
func Example_worker() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	config := mayfly.DefaultConfig()
	config.Cluster.NATSURL = "nats://localhost:4222"
	c, err := cluster.Join(config, cluster.Options{Wait: true})
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	containers, err := cluster.StartContainers(ctx, config)
	if err != nil {
		log.Panic(err)
	}
	defer containers.Close()
	worker, err := c.NewWorker()
	if err != nil {
		log.Panic(err)
	}
	if err := worker.Serve(ctx, containers, containers.Check); err != nil {
		log.Panic(err)
	}
}

// Wrong settings will not mend themselves, but an outage may.
func ExampleJoin_errors() {
	_, err := cluster.Join(mayfly.DefaultConfig(), cluster.Options{})
	switch {
	case errors.Is(err, cluster.ErrSettings):
		fmt.Println(err)
	case errors.Is(err, cluster.ErrAway):
		fmt.Println("try again later")
	}
	// Output:
	// there is no cluster: set cluster.nats_url, as in MAYFLY_CLUSTER_NATS_URL=nats://localhost:4222
}
