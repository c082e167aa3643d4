// Package remote carries a run from a server to a worker, over NATS.
//
// Workers that have a free slot subscribe to one queue group, so NATS chooses among them, and knows when there is none.
// The server offers a run to that group, and then talks to the worker that accepted it over a link of their own.
//
// A worker runs hostile code, so the server trusts it no more than an engine trusts its guest. It bounds all that
// comes back, and takes no subject from it.
package remote

import (
	"regexp"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// version is the version of all that passes between a server and a worker. It is in every subject, so that nodes which
// could not understand each other never meet.
//
// Within a version, an [order] or an [ending] may gain a field, since older nodes ignore it. A new kind of message may
// be sent only to a node that has shown by such a field that it knows the kind.
const version = "v1"

// queueGroup is the NATS queue group of the workers.
const queueGroup = "workers"

// subjects names a cluster's subjects, and is the cluster's name. A worker needs only the right to subscribe under
// NAME.worker and to publish under NAME.server.
type subjects string

func (s subjects) offers() string            { return string(s) + ".worker." + version + ".offer" }
func (s subjects) inquiries() string         { return string(s) + ".worker." + version + ".info" }
func (s subjects) toWorker(id string) string { return string(s) + ".worker." + version + ".link." + id }
func (s subjects) toServer(id string) string { return string(s) + ".server." + version + ".link." + id }

// validID checks the body of an offer or an inquiry. That is only a random ID, which the server has chosen.
var validID = regexp.MustCompile(`^[A-Z2-7]{26}$`).Match

// A kind says what a message on a link is.
type kind byte

// The server sends the job, then all the bytes of its inputs, and after that only replies.
const (
	kindJob     kind = iota + 1 // an order, as JSON
	kindInput                   // more of the inputs, which follow each other
	kindStdin                   // a piece, or nothing for the end; from the worker, a request for a piece
	kindAnswer                  // the answer to an ask
	kindRefusal                 // the text of the error that an ask got
)

// The worker sends output and requests as they come, and then the outcome.
const (
	kindStdout kind = iota + 16
	kindStderr
	kindAsk   // the name, the request, and the nanoseconds that the code has left, as package frame packs them
	kindValue // this and the next two are the frames of the same names
	kindError
	kindDisplay
	kindFile // the name of a file that the code made
	kindData // more of that file
	kindEnd  // an ending, as JSON

	// These two are sent only for an order that has SharesClock.
	kindCodeStarted
	kindCodeEnded
)

// An order is a job without its streams.
type order struct {
	Code    []byte
	Options map[string][]byte
	Inputs  []input
	Limits  engines.Limits

	HasStdin bool
	Answers  bool // the job has an Ask

	// Within is the time until the caller's deadline. It is a duration, so that the machines' clocks need not agree.
	Within *time.Duration
	Trace  map[string]string // W3C's headers

	// SharesClock asks the worker to say when the code starts and ends, and promises it [flagTimeUp].
	SharesClock bool `json:",omitempty"`
}

type input struct {
	Name string
	Size int64
}

// An ending has the small parts of an outcome, and is the last message of a run.
type ending struct {
	Status     engines.Status
	ExitCode   int
	Truncated  []string
	PeakMemory int64
	Egress     []engines.Egress
	Trapped    bool `json:",omitempty"`

	Fault string // why there is no outcome
	Retry bool   // the fault is this worker's alone, so another might do better
}
