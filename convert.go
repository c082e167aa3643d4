package mayfly

import (
	"context"
	"errors"

	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
)

// This file converts between the public types and the pipeline's. The public ones are defined in this package, and
// not aliased, so that "go doc" shows them.

func toPipelineRequest(r Request) pipeline.Request {
	request := pipeline.Request{
		Code:        r.Code,
		Stdin:       r.Stdin,
		StdinReader: r.StdinReader,
		Engine:      r.Engine,
		Timeout:     r.Timeout,
		Memory:      r.Memory,
		MaxTimeout:  r.MaxTimeout,
		MaxMemory:   r.MaxMemory,
		User:        r.User,
		Tenant:      r.Tenant,
		Notebook:    r.Notebook,
		Script:      r.Script,
		Bundles:     r.Bundles,
		Slot:        r.Slot,
		Workspace:   pipeline.Workspace(r.Workspace),
		DataForms:   r.DataForms,
		Logger:      r.Logger,
	}
	for _, file := range r.Files {
		request.Files = append(request.Files, pipeline.File(file))
	}
	if r.Stream != nil {
		request.Stream = func(event pipeline.Event) {
			r.Stream(publicEvent(event))
		}
	}
	for _, tool := range r.Tools {
		request.Tools = append(request.Tools, pipeline.Tool{Definition: tool.definition(), Func: tool.Func})
	}
	if r.Dispatch != nil {
		request.Dispatch = r.dispatch
	}
	return request
}

func (r Request) dispatch(ctx context.Context, runID string, calls []pipeline.ToolCall) ([]pipeline.ToolResult, error) {
	publicCalls := make([]ToolCall, len(calls))
	for i, call := range calls {
		publicCalls[i] = ToolCall(call)
	}
	publicResults, err := r.Dispatch(ctx, runID, publicCalls)
	results := make([]pipeline.ToolResult, len(publicResults))
	for i, result := range publicResults {
		results[i] = pipeline.ToolResult(result)
	}
	return results, err
}

func publicEvent(e pipeline.Event) Event {
	event := Event{Kind: EventKind(e.Kind), Text: e.Text}
	if e.Display != nil {
		event.Display = new(publicDisplay(*e.Display))
	}
	return event
}

// publicResult leaves no list nil, so that none is null in JSON.
func publicResult(r *pipeline.Result) *Result {
	result := &Result{
		ID:        r.ID,
		Status:    Status(r.Status),
		ExitCode:  r.ExitCode,
		Engine:    r.Engine,
		Route:     Route(r.Route),
		Stdout:    r.Stdout,
		Stderr:    r.Stderr,
		Truncated: notNil(r.Truncated),
		Value:     publicValue(r.Value),
		Error:     (*Error)(r.Error),
		Displays:  make([]Display, len(r.Displays)),
		Files:     make([]ResultFile, len(r.Files)),
		Notebook:  publicStep(r.Notebook),
		Usage:     Usage(r.Usage),
	}
	for i, display := range r.Displays {
		result.Displays[i] = publicDisplay(display)
	}
	for i, file := range r.Files {
		result.Files[i] = ResultFile{Name: file.Name, Size: int64(len(file.Data)), Data: notNil(file.Data)}
	}
	return result
}

func publicValue(v *pipeline.Value) *Value {
	if v == nil {
		return nil
	}
	return &Value{Text: v.Text, JSON: v.JSON, Bundle: publicBundle(v.Bundle)}
}

func publicDisplay(d pipeline.Display) Display {
	return Display{MIME: d.MIME, Data: notNil(d.Data), Bundle: publicBundle(d.Bundle)}
}

func publicBundle(b *pipeline.Bundle) *Bundle {
	if b == nil {
		return nil
	}
	return &Bundle{Data: b.Data, Metadata: b.Metadata, DisplayID: b.DisplayID, Action: BundleAction(b.Action)}
}

func publicStep(s *pipeline.NotebookStep) *NotebookStep {
	if s == nil {
		return nil
	}
	step := &NotebookStep{
		Name:       s.Name,
		Step:       s.Step,
		Revived:    notNil(s.Revived),
		LeftBehind: make([]LeftBehind, len(s.LeftBehind)),
	}
	for i, left := range s.LeftBehind {
		step.LeftBehind[i] = LeftBehind(left)
	}
	return step
}

func notNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// publicError lets errors.As find a [LimitError].
func publicError(err error) error {
	if limit, ok := errors.AsType[*pipeline.LimitError](err); ok {
		return &LimitError{Setting: limit.Setting, Limit: limit.Limit, cause: err}
	}
	return err
}
