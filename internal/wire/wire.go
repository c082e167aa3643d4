// Package wire is the JSON form of a request. The decoder and the OpenAPI document are both made from it, so that they
// cannot drift apart.
package wire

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

// Descriptions has what the OpenAPI document says of each field of these types, by the field's name in Go.
var Descriptions = map[string]string{
	"Code":        "Python, run as __main__ in /mnt/data",
	"Stdin":       "The code's standard input",
	"Engine":      "auto, wasm or gvisor. By default the router chooses",
	"TimeoutMS":   "Lowers the configured time limit",
	"MemoryBytes": "Lowers the configured memory limit",
	"User":        "An end user beneath the key's user",
	"Notebook":    "A notebook of the user, whose variables and files the code finds",
	"Script":      "Takes the code for plain Python, with no magics or other habits of a notebook's cell",
	"Bundles":     "Gives the value and each display a bundle, which has all of its forms, as for Jupyter",
	"Files":       "Inputs, which the code finds in /mnt/data",

	"Name":      "A relative path. With id, it defaults to the upload's name",
	"Text":      "The content. Give exactly one of text, base64 and id",
	"Base64":    "The content, in base64",
	"ID":        "An upload of the same user",
	"KeepEdits": "If the notebook was given this very content before, the code finds the file as earlier steps left it",
}
