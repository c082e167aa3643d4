package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// serveTables reads files for a description, or for code that runs elsewhere, until the parent closes the job.
func (j *job) serveTables(ctx context.Context) {
	defer j.finish(engines.Outcome{}, nil)
	_ = j.parent.conn.Send(link.KindOpened) // The next receive would fail too.
	for {
		kind, payload, err := j.parent.conn.Receive(anySize)
		if err != nil || kind == link.KindClose {
			return
		}
		fields, err := frame.Unpack(payload, 2)
		if err != nil {
			exitFor(err)
		}

		var reply link.TableReply
		var answer []byte
		if kind == link.KindSurvey {
			reply.Survey, err = j.tables.Survey(ctx, string(fields[0]), fields[1])
		} else {
			answer, err = j.tables.Answer(ctx, string(fields[0]), fields[1])
		}
		reply.Peak = j.tables.Peak()
		j.explain(err, &reply)

		text, err := json.Marshal(reply)
		if err != nil {
			exitFor(err)
		}
		_ = j.parent.conn.Send(link.KindTableReply, frame.Pack(text, answer)) // The next receive would fail too.
	}
}

// explain puts an error in a reply.
func (j *job) explain(err error, reply *link.TableReply) {
	if fault, ok := errors.AsType[*guest.Fault](err); ok && fault.Stack != nil {
		j.reportPanic(fault, fault.Stack)
	}
	switch {
	case err == nil, errors.As(err, &reply.Refusal), errors.As(err, &reply.FileError):
	case errors.Is(err, table.ErrMemory):
		reply.OutOfMemory = true
	default:
		reply.Fault = fmt.Sprintf("%.1000s", err)
	}
}
