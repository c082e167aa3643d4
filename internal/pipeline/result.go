package pipeline

import (
	"encoding/json"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// The statuses of code that was not let run. An engine gives the others.
const (
	Denied      engines.Status = "denied"
	Unavailable engines.Status = "unavailable"
)

// A Result is what a run did, sanitized.
type Result struct {
	ID       string
	Status   engines.Status
	ExitCode int
	Engine   string
	Route    Route

	Stdout    string
	Stderr    string
	Truncated []string

	Value    *Value
	Error    *Error
	Displays []Display
	Files    []engines.File
	Notebook *NotebookStep
	Usage    Usage
}

// A Route says why a run went to its engine.
type Route struct {
	Reason    string
	Escalated bool
}

// A Value is the code's last expression.
type Value struct {
	Text   string
	JSON   json.RawMessage
	Bundle *Bundle
}

// An Error says why a run did not succeed.
type Error struct {
	Type      string
	Message   string
	Line      int
	File      string
	Rule      string
	Traceback string
}

// A NotebookStep is what a run did to its notebook.
type NotebookStep struct {
	Name       string
	Step       int
	Revived    []string
	LeftBehind []LeftBehind
}

// LeftBehind is a variable or a file that later steps will not find.
type LeftBehind struct {
	Name   string
	Reason string
}

// Usage is what a run cost.
type Usage struct {
	WallMS          float64
	PeakMemoryBytes int64
}
