// Package wire is the JSON form of a request. The decoder and the OpenAPI document are both made from it, so that they
// cannot drift apart.
package wire

import "encoding/json"

// A Request is code to run.
type Request struct {
	Code        *string `json:"code" nullable:"false" example:"6 * 7"`
	Stdin       string  `json:"stdin,omitempty" nullable:"true"`
	Engine      string  `json:"engine,omitempty" nullable:"true" pattern:"^(auto|wasm|gvisor)?$"`
	TimeoutMS   float64 `json:"timeout_ms,omitempty" nullable:"true" minimum:"0"`
	MemoryBytes int64   `json:"memory_bytes,omitempty" nullable:"true" minimum:"0"`
	User        string  `json:"user,omitempty" nullable:"true" maxLength:"256"`
	Notebook    string  `json:"notebook,omitempty" nullable:"true" maxLength:"256"`
	Script      bool    `json:"script,omitempty" nullable:"true"`
	Bundles     bool    `json:"bundles,omitempty" nullable:"true"`
	Files       []File  `json:"files,omitempty"`
	Tools       []Tool  `json:"tools,omitempty"`
}

// A File is an input.
type File struct {
	Name      string  `json:"name,omitempty" nullable:"true"`
	Text      *string `json:"text,omitempty" nullable:"true"`
	Base64    *string `json:"base64,omitempty" nullable:"true"`
	ID        string  `json:"id,omitempty" nullable:"true"`
	KeepEdits bool    `json:"keep_edits,omitempty" nullable:"true"`

	// Path is taken only from a batch, so the OpenAPI document leaves it out.
	Path string `json:"path,omitempty" hidden:"true"`
}

// A Tool is a function that the code may call.
type Tool struct {
	Name        string          `json:"name" pattern:"^[A-Za-z][A-Za-z0-9_]{0,127}$" example:"get_orders"`
	Description string          `json:"description,omitempty" nullable:"true"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Returns     json.RawMessage `json:"returns,omitempty"`
	Async       bool            `json:"async,omitempty" nullable:"true"`
}

// A ToolList is tools without any code.
type ToolList struct {
	Tools []Tool `json:"tools,omitempty"`
}

// A Resumption answers the calls that a run waits for.
type Resumption struct {
	Results []ToolResult `json:"results"`
	Wait    *bool        `json:"wait,omitempty" nullable:"true"`
}

// A ToolResult answers one call.
type ToolResult struct {
	ID     string          `json:"id"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *string         `json:"error,omitempty" nullable:"true"`
}
