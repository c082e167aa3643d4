package isolation

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/isolation/link"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
)

// These are far more than the survey of any table has.
const (
	maxSurvey       = 24 << 20 // bytes of JSON
	maxSurveyTokens = 10_000
)

// Tables returns a host that reads a job's inputs in its tenant's child. That is for a description, and for code that
// runs on another engine: a job of this engine has its tables answered beside its sandbox. The host takes no child
// until it is first asked.
func (e *Engine) Tables(job engines.Job) tablehost.Host {
	// The child gets nothing but the inputs.
	return &tables{engine: e, job: engines.Job{
		Inputs:   job.Inputs,
		Limits:   job.Limits,
		Tenant:   job.Tenant,
		Identify: job.Identify,
	}}
}

type tables struct {
	engine *Engine
	job    engines.Job
	call   *call // nil until the first question
	lost   error
	peak   int64
}

func (t *tables) Answer(ctx context.Context, name string, request []byte) ([]byte, error) {
	reply, answer, err := t.exchange(ctx, link.KindQuestion, name, request)
	switch {
	case err != nil:
		return nil, &guest.Fault{Cause: err}
	case reply.Refusal != nil:
		return nil, reply.Refusal
	}
	return answer, nil
}

func (t *tables) Survey(ctx context.Context, input string, options []byte) (*tablehost.Survey, error) {
	reply, _, err := t.exchange(ctx, link.KindSurvey, input, options)
	switch {
	case err != nil:
		return nil, err
	case reply.FileError != "":
		return nil, reply.FileError
	case reply.OutOfMemory:
		return nil, table.ErrMemory
	case !isWellFormed(reply.Survey):
		t.lost = t.call.lose(malformed("a survey that does not hold together"))
		return nil, t.lost
	}
	return reply.Survey, nil
}

func isWellFormed(survey *tablehost.Survey) bool {
	if survey == nil {
		return false
	}
	return !slices.ContainsFunc(survey.Columns, func(column tablehost.SurveyedColumn) bool {
		return len(column.Sample) != survey.SampleRows()
	})
}

func (t *tables) Peak() int64 { return t.peak }

// exchange sends the child a name and a request, and returns its reply.
func (t *tables) exchange(
	ctx context.Context, kind link.Kind, name string, request []byte,
) (reply link.TableReply, answer []byte, err error) {
	if err := t.open(ctx); err != nil {
		return reply, nil, err
	}
	c := t.call
	payload, err := c.exchange(ctx, link.KindTableReply, func() error {
		return c.channel.Send(kind, frame.Pack([]byte(name), request))
	})
	if err == nil {
		reply, answer, err = decodeTableReply(payload)
		if err != nil {
			err = c.lose(err)
		}
	}
	t.lost = err
	t.peak = max(t.peak, min(reply.Peak, t.job.Limits.Memory))

	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case c.fault != nil:
		err = c.fault
	case err == nil && reply.Fault != "":
		err = childsFault(reply.Fault)
	}
	return reply, answer, err
}

// open starts the job in the child, unless that has been done.
func (t *tables) open(ctx context.Context) error {
	if t.call != nil {
		return t.lost
	}
	c, err := t.engine.newCall(ctx, t.job)
	if err != nil {
		return err
	}
	t.call = c
	order := c.order()
	order.TablesOnly = true
	_, t.lost = c.exchange(ctx, link.KindOpened, func() error { return c.channel.SendValue(link.KindOrder, order) })
	return t.lost
}

func decodeTableReply(payload []byte) (reply link.TableReply, answer []byte, err error) {
	fields, err := frame.Unpack(payload, 2)
	if err != nil {
		return reply, nil, err
	}
	text := fields[0]
	if len(text) > maxSurvey || !hasFewTokens(text) || json.Unmarshal(text, &reply) != nil {
		return link.TableReply{}, nil, malformed("a reply about a table that cannot be read")
	}
	return reply, fields[1], nil
}

// hasFewTokens keeps out JSON that would take many times its size once it is decoded.
func hasFewTokens(text []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for range maxSurveyTokens {
		if _, err := decoder.Token(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
	return false
}

// Close waits until the child has cached what it read.
func (t *tables) Close() {
	c := t.call
	if c == nil {
		return
	}
	defer c.close()
	if t.lost != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	_, err := c.exchange(ctx, link.KindEnding, func() error { return c.channel.Send(link.KindClose) })
	c.ended = err == nil
}
