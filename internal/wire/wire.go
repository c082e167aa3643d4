// Package wire is the JSON form of a request. The decoder and the OpenAPI document are
// both made from it, so that they cannot drift apart.
package wire

// A Request is code to run.
type Request struct {
	Code        *string `json:"code" nullable:"false" doc:"Python, run as __main__ in /mnt/data" example:"6 * 7"`
	Stdin       string  `json:"stdin,omitempty" nullable:"true" doc:"The code's standard input"`
	Engine      string  `json:"engine,omitempty" nullable:"true" pattern:"^(auto|wasm|gvisor)?$" doc:"auto, wasm or gvisor. By default the router chooses"`
	TimeoutMS   float64 `json:"timeout_ms,omitempty" nullable:"true" minimum:"0" doc:"Lowers the configured time limit"`
	MemoryBytes int64   `json:"memory_bytes,omitempty" nullable:"true" minimum:"0" doc:"Lowers the configured memory limit"`
	User        string  `json:"user,omitempty" nullable:"true" maxLength:"256" doc:"An end user beneath the key's user"`
	Notebook    string  `json:"notebook,omitempty" nullable:"true" maxLength:"256" doc:"A notebook of the user, whose variables and files the code finds"`
	Files       []File  `json:"files,omitempty" doc:"Inputs, which the code finds in /mnt/data"`
}

// A File is an input.
type File struct {
	Name   string  `json:"name,omitempty" nullable:"true" doc:"A relative path. With id, it defaults to the upload's name"`
	Text   *string `json:"text,omitempty" nullable:"true" doc:"The content. Give exactly one of text, base64 and id"`
	Base64 *string `json:"base64,omitempty" nullable:"true"`
	ID     string  `json:"id,omitempty" nullable:"true" doc:"An upload of the same user"`
	Path   string  `json:"path,omitempty" hidden:"true"`
}
