package mayfly

import (
	"errors"
	"fmt"
	"log"
	"log/slog"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/store"
)

// Options are the parts of a [Sandbox] that a program can supply itself. The zero value gives what [New] does.
type Options struct {
	// Logger gets a line for each run, unless log.runs is "never". It is also told of attempts to use the network, and
	// of faults in the background. If it is nil, runs are not logged, and the rest goes to [slog.Default].
	Logger *slog.Logger

	// Progress, if set, is told how it goes when a runtime has to be compiled for this processor. That happens once,
	// and takes from seconds to minutes, unless [Setup] has done it.
	Progress *log.Logger

	// Store keeps notebooks, uploads, bans and the audit trail, in place of the embedded store at store.dir.
	// The caller closes it, after the sandbox.
	Store store.Store

	// Engines are more places where code can run. The router prefers wasm, then these in order, then the
	// container, and picks the first whose [engines.Info] has all that the code needs. A request can also ask
	// for one by its name. The sandbox closes them.
	//
	// Code is screened before an engine gets it, and what the engine returns is sanitized and recorded. Keeping
	// the code away from the host and the network is the engine's own job: check it with package enginetest.
	Engines []engines.Engine

	// Workers run containers on other machines, in place of the local Docker. Package cluster provides them.
	// The sandbox closes them.
	Workers engines.Remote

	// Queue, if set, bounds how many calls of Run, Explain and Describe work at once, and has the others wait. A
	// call that it refuses gets [ErrBusy]. Without it, every call starts at once. Package httpapi uses the same queue.
	//
	// A run holds no place while it waits for a tool, so a tool may itself call Run.
	Queue *Queue

	// Peers reach the other servers of a cluster. Package cluster provides them.
	Peers Peers

	// Serving says that the program stays up to run others' code, as "mayfly serve" does. The setting wasm.isolation
	// then takes "auto" to ask for jailed child processes.
	Serving bool

	// FirstRequest, if set, is what the program will run first, as "mayfly run" knows. If it can run only in a
	// container, one is started while wasm loads. That is sent nothing of the request until it is run and screened.
	FirstRequest *Request
}

func (o Options) validate(config Config) error {
	if config.Cluster.NATSURL != "" && o.Store == nil {
		return errors.New("cluster.nats_url is set: empty it, or join the cluster with package cluster")
	}
	taken := map[string]bool{"": true, EngineAuto: true, EngineWasm: true, EngineGVisor: true}
	for i, engine := range o.Engines {
		if engine == nil {
			return fmt.Errorf("Options.Engines[%d] is nil", i)
		}
		name := engine.Info().Name
		if taken[name] {
			return fmt.Errorf("Options.Engines[%d] is named %q: give it a name of its own", i, name)
		}
		taken[name] = true
	}
	return nil
}
