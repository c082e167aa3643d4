package mayfly

import "encoding/json"

// Status says how a run ended.
type Status string

// The statuses. Writing to stderr is no failure.
const (
	StatusSuccess      Status = "success"
	StatusFailed       Status = "failed"
	StatusDenied       Status = "denied"
	StatusTimeout      Status = "timeout"
	StatusOutOfMemory  Status = "out_of_memory"
	StatusProcessLimit Status = "process_limit"
	StatusUnavailable  Status = "unavailable"
)

// A Result is what a run did. Its texts are sanitized, but the code chose them: treat
// them as you would any other untrusted text.
type Result struct {
	ID       string `json:"id"`
	Status   Status `json:"status"`
	ExitCode int    `json:"exit_code"`
	Engine   string `json:"engine"` // empty if the code was not let run
	Route    Route  `json:"route"`

	// Stdout is exact, but for configured secrets and invalid UTF-8.
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	// Truncated names each field that lost a part to a limit. It names "files" too if a
	// container was killed before it could say that it had sent them all.
	Truncated []string `json:"truncated"`

	Value    *Value        `json:"value,omitempty"` // nil unless the code ended in an expression other than None
	Error    *Error        `json:"error,omitempty"` // nil exactly when the status is success
	Displays []Display     `json:"displays"`
	Files    []ResultFile  `json:"files"` // made or changed in /mnt/data, sorted by name
	Notebook *NotebookStep `json:"notebook,omitempty"`
	Usage    Usage         `json:"usage"`
}

// A Route says why a run went to its engine.
type Route struct {
	Reason    string `json:"reason"`
	Escalated bool   `json:"escalated"`
}

// A Value is the code's last expression.
type Value struct {
	Text string          `json:"text"`           // its repr
	JSON json.RawMessage `json:"json,omitempty"` // nil if it has no JSON form

	// Bundle is set if the request asked for it, and it fitted the limits on displays. Its Data is empty if the value
	// has shown itself among the displays.
	Bundle *Bundle `json:"bundle,omitempty"`
}

// An Error says why a run did not succeed, and what to do next.
type Error struct {
	Type      string `json:"type"` // the Python exception, or a name for the status
	Message   string `json:"message"`
	Line      int    `json:"line,omitempty"` // in the request's code, or in File
	File      string `json:"file,omitempty"` // the .py input that was denied
	Rule      string `json:"rule,omitempty"` // of a denial
	Traceback string `json:"traceback,omitempty"`
}

// A Display is rich output, such as a figure.
type Display struct {
	MIME string `json:"mime"`
	Data []byte `json:"base64"`

	// Bundle is set if the request asked for it. MIME and Data are then the richest of its forms.
	Bundle *Bundle `json:"bundle,omitempty"`
}

// A Bundle is a value in all of its forms, as Jupyter's messages have it.
type Bundle struct {
	// Data has each form by its media type. Text is a JSON string, an image is a string in base64, and a type that
	// ends in "json" is the JSON itself. HTML and JavaScript are the code's own, so show them as untrusted.
	Data     map[string]json.RawMessage `json:"data"`
	Metadata json.RawMessage            `json:"metadata"` // a JSON object

	DisplayID string       `json:"display_id,omitempty"` // the name by which the code can update the display
	Action    BundleAction `json:"action,omitempty"`     // empty for one more display
}

// A BundleAction is what a display does to those before it.
type BundleAction string

// The actions. A bundle that clears has no forms.
const (
	BundleUpdate     BundleAction = "update"      // replace the displays that have the same DisplayID
	BundleClear      BundleAction = "clear"       // remove the output so far
	BundleClearLater BundleAction = "clear_later" // remove it when the next output comes
)

// A ResultFile is a file that the code left. Its bytes are as the code wrote them.
type ResultFile struct {
	Name string `json:"name"` // a relative path with no "..", separated by slashes
	Size int64  `json:"size"`
	Data []byte `json:"base64"`
}

// Usage is what a run cost.
type Usage struct {
	WallMS          float64 `json:"wall_ms"` // from admission to the finished result
	PeakMemoryBytes int64   `json:"peak_memory_bytes"`
}
