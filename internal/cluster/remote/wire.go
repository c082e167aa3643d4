// Package remote carries a run from a server to a worker, over NATS.
//
// Workers with room subscribe to one queue group, so NATS chooses among them and knows
// when there is none. The two ends then talk over a link of their own. A worker runs
// hostile code, so the server trusts it no more than an engine trusts its guest: it
// bounds all that comes back, and takes no subject from it.
package remote

import (
	"regexp"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// version is that of all that crosses the hop. It is in every subject, so that nodes
// which could not understand each other never meet.
const version = "v1"

// subjects are a cluster's. A worker needs only to subscribe under NAME.worker and to
// publish under NAME.server.
type subjects string

func (s subjects) offers() string            { return string(s) + ".worker." + version + ".offer" }
func (s subjects) inquiries() string         { return string(s) + ".worker." + version + ".info" }
func (s subjects) toWorker(id string) string { return string(s) + ".worker." + version + ".link." + id }
func (s subjects) toServer(id string) string { return string(s) + ".server." + version + ".link." + id }

const queueGroup = "workers"

// An offer or an inquiry is just an ID, which the server has made up.
var validID = regexp.MustCompile(`^[A-Z2-7]{26}$`).Match

// A kind says what a message on a link is.
type kind byte

// From the server: the job, all the bytes of its inputs, and then only replies.
const (
	kindJob     kind = iota + 1 // an order, as JSON
	kindInput                   // more of the inputs, which follow each other
	kindStdin                   // a piece, or nothing for the end; from the worker, a request for one
	kindAnswer                  // to an ask
	kindRefusal                 // of an ask: the error's text
)

// From the worker: output and requests as they come, and then the outcome.
const (
	kindStdout kind = iota + 16
	kindStderr
	kindAsk   // (name, request, nanoseconds that the code has left), as package frame packs them
	kindValue // these three are the frames of the same names
	kindError
	kindDisplay
	kindFile // the name of a file that the code made
	kindData // more of that file
	kindEnd  // an ending, as JSON
)

// An order is a job, less its streams.
type order struct {
	Code    []byte
	Options map[string][]byte
	Inputs  []input
	Limits  engines.Limits

	HasStdin, Answers bool
	// Within is what is left until the caller's deadline, so that no clocks need agree.
	Within *time.Duration
	Trace  map[string]string // W3C's headers
}

type input struct {
	Name string
	Size int64
}

// An ending is the rest of an outcome.
type ending struct {
	Status     engines.Status
	ExitCode   int
	Truncated  []string
	PeakMemory int64
	Egress     []engines.Egress

	Fault string // why there is no outcome
	Retry bool   // the fault is this worker's alone
}
