// Package child is the jailed process in which wasm runs. Importing it makes any program able to be one: if the program
// is started as [link.ChildName], it becomes a child before its main function is reached.
package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/engines/wasm"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/jail"
)

func init() {
	if len(os.Args) > 0 && os.Args[0] == link.ChildName {
		dieWithParent()
		// Initialization is tied to the first thread, which would make each hand-over to it slow.
		go func() { exitFor(run()) }()
		select {}
	}
}

// exitFor ends the process. The parent logs what it writes to stderr.
func exitFor(cause error) {
	fmt.Fprintln(os.Stderr, cause)
	os.Exit(1)
}

// anySize is the limit on a message from the parent, which is trusted.
func anySize(link.Kind) int64 { return math.MaxUint32 }

// run serves until the parent has gone.
func run() error {
	// A terminal or a service manager signals every process, and the parent may still be finishing its requests.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	_ = os.WriteFile("/proc/self/comm", []byte(link.ChildName), 0) // It is only for those who look at top.

	// This socket blocks, so that a stop is read at once even while guests keep every processor busy.
	control, err := link.Adopt(link.ControlDescriptor, true)
	if err != nil {
		return err
	}
	engine, missing, err := start(control)
	ready := link.Ready{Missing: missing, NoCode: errors.Is(err, wasm.ErrNoCode)}
	if err != nil {
		ready.Fault = err.Error()
	}
	if err := errors.Join(err, sendJSON(control, link.KindReady, ready)); err != nil {
		return err
	}
	return serve(control, &server{engine: engine, collector: newCollector()})
}

// start loads the runtime, and then enters the jail. Until it has returned, the process is sent nothing of any job.
func start(control *link.Conn) (engine *wasm.Engine, missing []string, err error) {
	if err := jail.Prepare(link.ControlDescriptor); err != nil {
		return nil, nil, err
	}
	shared, err := receiveSetup(control)
	if err != nil {
		return nil, nil, err
	}
	engine, err = wasm.Join(context.Background(), shared)
	if err != nil {
		return nil, nil, err
	}
	missing, err = jail.Enter()
	if err != nil {
		return nil, nil, err
	}
	err = tryEngine(engine)
	debug.FreeOSMemory()
	return engine, missing, err
}

func receiveSetup(control *link.Conn) (shared wasm.Shared, err error) {
	_, payload, err := control.Receive(anySize)
	if err != nil {
		return shared, err
	}
	var setup link.Setup
	if err := control.Decode(payload, &setup); err != nil {
		return shared, err
	}
	runtime.GOMAXPROCS(setup.Processors)

	shared = wasm.Shared{Runtime: setup.Runtime, Info: setup.Info, CodeDir: setup.CodeDir}
	shared.Snapshot.Start = setup.SnapshotStart
	shared.Snapshot.File, err = control.TakeFile("snapshot")
	if err == nil && setup.HasArchive {
		shared.Archive, err = control.TakeFile("archive")
	}
	if err == nil && setup.HasCode {
		shared.Code, err = control.TakeFile("code")
	}
	return shared, err
}

// tryEngine shows that code can run in the jail. It also leaves a sandbox ready for the first job.
func tryEngine(engine *wasm.Engine) error {
	limits := engines.Limits{Time: time.Minute, Memory: 1 << 30, Value: 1 << 10}
	outcome, err := engine.Run(context.Background(), engines.Job{Code: "pass", Limits: limits})
	if err == nil && outcome.Status != engines.Success {
		err = fmt.Errorf("a trial run ended as %s: %+v", outcome.Status, outcome.Exception)
	}
	return err
}

// A server is what a child's channels share.
type server struct {
	engine    *wasm.Engine
	collector *collector
	channels  channels
}

// serve follows the control socket.
func serve(control *link.Conn, s *server) error {
	for {
		kind, payload, err := control.Receive(anySize)
		if err != nil {
			return err
		}
		if kind == link.KindStop {
			err = s.stop(control, payload)
		} else {
			err = s.open(control, payload)
		}
		if err != nil {
			return err
		}
	}
}

func (s *server) stop(control *link.Conn, payload []byte) error {
	var stop link.Stop
	if err := control.Decode(payload, &stop); err != nil {
		return err
	}
	if c := s.channels.find(stop.Channel); c != nil {
		c.stop(stop.Job)
	}
	return nil
}

func (s *server) open(control *link.Conn, payload []byte) error {
	var number int
	if err := control.Decode(payload, &number); err != nil {
		return err
	}
	fd, err := control.TakeDescriptor()
	if err != nil {
		return err
	}
	conn, err := link.Adopt(fd, false)
	if err != nil {
		return err
	}

	c := &channel{server: s, conn: conn, preloads: map[string]engines.Engine{}}
	s.channels.add(number, c)
	go func() {
		defer s.channels.remove(number)
		c.serve()
	}()
	return nil
}

func sendJSON(conn *link.Conn, kind link.Kind, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return conn.Send(kind, payload)
}
