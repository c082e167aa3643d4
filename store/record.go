package store

import (
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// RecordVersion is the version of a [Record]'s JSON.
const RecordVersion = 1

// A Record is the audit trail's account of one run.
type Record struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	User    string    `json:"user"`

	Notebook     string `json:"notebook,omitempty"`
	CodeSHA256   string `json:"code_sha256"`
	InputsSHA256 string `json:"inputs_sha256,omitempty"` // of the lines "SHA256  NAME", in order of name
	InputBytes   int64  `json:"input_bytes"`

	Verdict string `json:"verdict"` // "allowed", "denied", or "unread" if it did not get as far
	Rule    string `json:"rule,omitempty"`
	Engine  string `json:"engine"`
	Route   struct {
		Reason    string `json:"reason"`
		Escalated bool   `json:"escalated"`
	} `json:"route"`

	Status    string `json:"status"` // a result's, or "cancelled" or "fault" if there was none
	ExitCode  int    `json:"exit_code"`
	ErrorType string `json:"error_type,omitempty"`
	ErrorLine int    `json:"error_line,omitempty"` // in the run's code; 0 if the error has none

	// Limit is the setting that ended the run or else cut its result short, such as "limits.timeout". LimitValue is
	// what was in force, such as "5s", which the request or its key may have lowered.
	Limit      string `json:"limit,omitempty"`
	LimitValue string `json:"limit_value,omitempty"`

	Usage struct {
		WallMS          float64 `json:"wall_ms"`
		PeakMemoryBytes int64   `json:"peak_memory_bytes"`
	} `json:"usage"`
	Egress []engines.Egress `json:"egress,omitempty"`
	Calls  []ToolCall       `json:"calls,omitempty"`

	// Only if audit.content asks for them.
	Code  string `json:"code,omitempty"`
	Error string `json:"error,omitempty"`
}

// A ToolCall is the account of one call of a tool. It has neither the arguments nor the result.
type ToolCall struct {
	Name string `json:"name"`

	// Status is "success" or "failed" as the tool answered, and "refused" if it was not called. After "timeout" and
	// "cancelled" it is not known whether the call had its effect.
	Status string `json:"status"`

	ArgumentBytes   int64   `json:"argument_bytes"`
	ArgumentsSHA256 string  `json:"arguments_sha256"` // of their JSON, as the tool is given it
	ResultBytes     int64   `json:"result_bytes"`
	WallMS          float64 `json:"wall_ms"`
}

// A Filter picks the records that match all of the fields that are set. Its zero value picks every record.
type Filter struct {
	ID     string    // of the run
	User   string    // also picks the users beneath, such as "app/ana" for "app"
	Status string    // as in [Record.Status]
	Engine string    // "wasm" or "gvisor"
	Since  time.Time // the earliest time of a record
	Egress bool      // only runs that tried to reach the network

	OnlyUser bool // leaves out the users beneath User
}

// Matches reports whether the filter picks the record.
func (f Filter) Matches(r Record) bool {
	switch {
	case f.ID != "" && r.ID != f.ID:
		return false
	case f.User != "" && r.User != f.User && !strings.HasPrefix(r.User, f.User+"/"):
		return false
	case f.OnlyUser && r.User != f.User:
		return false
	case f.Status != "" && r.Status != f.Status:
		return false
	case f.Engine != "" && r.Engine != f.Engine:
		return false
	case r.Time.Before(f.Since):
		return false
	case f.Egress && len(r.Egress) == 0:
		return false
	}
	return true
}
