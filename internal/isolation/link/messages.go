package link

import (
	"crypto/sha256"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
)

// ChildName is what a child has as the first word of its command line.
const ChildName = "mayfly-wasm"

// ControlDescriptor is the socket that a child starts with.
const ControlDescriptor = 3

// Piece is the most bytes of stdin, of output or of a file that one message has.
const Piece = 256 << 10

// Kind says what a message is. A type's name after one is its payload: in gob from the parent, and in JSON from the
// child. What follows an arrow is the reply.
type Kind byte

// On the control socket, the child sends only its one reply.
const (
	KindSetup   Kind = iota + 1 // Setup -> KindReady
	KindReady                   // Ready
	KindChannel                 // the channel's number, and its socket
	KindStop                    // Stop
)

// A channel is a socket for one job at a time. The parent sends these.
const (
	KindOrder    Kind = iota + 10 // Order; the child ends the job with KindEnding
	KindAnswer                    // bytes
	KindRefusal                   // an error's text
	KindFile                      // whether a file comes with it
	KindStopped                   // in place of any reply, once the job is to end
	KindQuestion                  // a guest's question about tables, and its request -> KindTableReply
	KindSurvey                    // an input's name, and options -> KindTableReply
	KindClose                     // a job of tables alone is over -> KindEnding
)

// The child sends these on a channel.
const (
	KindStdout     Kind = iota + 30 // bytes
	KindStderr                      // bytes
	KindStdin                       // -> KindAnswer, which is empty at the end
	KindAsk                         // AskHeader, name and request -> KindAnswer or KindRefusal
	KindInput                       // an input's name -> KindFile
	KindFind                        // Columns -> KindFile, if they are cached
	KindKeep                        // Columns -> KindFile to write them in, if they may be cached
	KindKept                        // that file has been written
	KindPanic                       // a reader's panic and its stack, after which the job goes on
	KindFrame                       // a byte for the frame's kind, and its payload
	KindFileName                    // starts a file of the outcome
	KindFileData                    // adds to it
	KindOpened                      // a job of tables alone has begun
	KindTableReply                  // a TableReply, and the answer, as two fields
	KindEnding                      // Ending
)

// Setup comes with the snapshot, and then with the archive and the code if it says so.
type Setup struct {
	Runtime       string
	Info          engines.Info
	CodeDir       string
	SnapshotStart int
	HasArchive    bool
	HasCode       bool
	Processors    int
}

// Ready says that the child is jailed, or why it will not serve.
type Ready struct {
	Missing []string // the kernel's mechanisms that the jail is without
	Fault   string
	NoCode  bool // the fault is wasm.ErrNoCode
}

// Stop ends a job as its deadline would. It may overtake the order.
type Stop struct {
	Channel int
	Job     int // counts the channel's orders from 1
}

// An Order is a job, without what only the parent can do.
type Order struct {
	TablesOnly bool // there is no code, and the parent will ask about tables
	Code       string
	Options    map[string]string
	Inputs     []Input
	Limits     engines.Limits

	HasStdin bool
	Answers  bool // the job has an Ask
	Gauged   bool // the job has a Gauge

	// Libraries names a preloaded snapshot, whose file comes with the channel's first order to name it.
	Libraries     string
	SnapshotStart int
}

// An Input is opened only if it is read.
type Input struct {
	Name string
	Size int64
}

// AskHeader is how many bytes start a question: eight for the sandbox's gauge, and two for the length of the name.
const AskHeader = 10

// Columns are one reading of an input.
type Columns struct {
	Input string
	Way   [sha256.Size]byte
	Size  int64 // of their flat table, if they are to be kept
}

// A TableReply has at most one of its fields set, besides Peak.
type TableReply struct {
	Peak        int64
	Refusal     *guest.Refusal    `json:",omitempty"`
	Survey      *tablehost.Survey `json:",omitempty"`
	FileError   table.Error       `json:",omitempty"`
	OutOfMemory bool              `json:",omitempty"`
	Fault       string            `json:",omitempty"`
}

// An Ending is a job's last message.
type Ending struct {
	frame.Ending
	Fault string `json:",omitempty"` // why there is no outcome
}
