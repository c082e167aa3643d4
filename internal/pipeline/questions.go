package pipeline

import (
	"context"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
)

// The sizes of requests, in bytes.
const (
	empty = 0
	short = 256
	// nameList is the names of all the packages in one command.
	nameList = 8 << 10
	// piece is how much of a variable's data passes at once, which bounds the copies made on the way.
	piece   = 1 << 20
	largest = engines.MaxRequest
)

// questions is all that a guest can ask of the host, besides what package tablehost answers. Each entry has the most
// bytes that its request may have, the request's decoder, and its handler. Each comment names the other end, in
// assets/runner/mayfly.
var questions = guest.Questions[*conversation]{
	// _wasm/outline.py
	"screen": guest.NewQuestion(largest, guest.Bytes, (*conversation).screen),

	// _wasm/unsupported.py
	"module":  guest.NewQuestion(short, guest.Text, (*conversation).missingModule),
	"threads": guest.NewQuestion(short, guest.Text, (*conversation).threadWanted),
	"native":  guest.NewQuestion(empty, guest.Bytes, (*conversation).nativeWanted),
	"network": guest.NewQuestion(short, guest.Text, (*conversation).networkWanted),

	// _cells/commands.py and _cells/variables.py
	"install":   guest.NewQuestion(nameList, decodeDistributions, (*conversation).install),
	"variables": guest.NewQuestion(empty, guest.Bytes, inNotebook((*step).variables)),

	// _host.py
	"display": guest.NewQuestion(largest, guest.Bytes, (*conversation).display),

	// _tools/calls.py
	"call": guest.NewQuestion(largest, guest.Bytes, (*conversation).callTools),

	// _run/wheels.py
	"wheel": guest.NewQuestion(short, guest.Text, (*conversation).wheels),

	// _notebook/step.py
	"restore": guest.NewQuestion(empty, guest.Bytes, inNotebook((*step).restore)),
	"part":    guest.NewQuestion(short, decodePartRequest, inNotebook((*step).readPart)),
	"keep":    guest.NewQuestion(piece, guest.Bytes, inNotebook((*step).appendPart)),
	"kept":    guest.NewQuestion(empty, guest.Bytes, inNotebook((*step).finishPart)),
	"save":    guest.NewQuestion(largest, notebook.DecodeReport, inNotebook((*step).save)),
}

// wheels returns the operator's wheels that provide a module.
func (c *conversation) wheels(_ context.Context, module string) ([]byte, error) {
	return frame.Pack(c.pipeline.Wheels[module]...), nil
}
