package mayfly

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"
)

type requestJSON struct {
	Code        *string    `json:"code"`
	Stdin       string     `json:"stdin,omitempty"`
	Engine      string     `json:"engine,omitempty"`
	TimeoutMS   float64    `json:"timeout_ms,omitempty"`
	MemoryBytes int64      `json:"memory_bytes,omitempty"`
	User        string     `json:"user,omitempty"`
	Notebook    string     `json:"notebook,omitempty"`
	Files       []fileJSON `json:"files,omitempty"`
}

type fileJSON struct {
	Name   string  `json:"name,omitempty"`
	Text   *string `json:"text,omitempty"`
	Base64 *string `json:"base64,omitempty"`
	ID     string  `json:"id,omitempty"`
	Path   string  `json:"path,omitempty"`
}

// MarshalJSON writes the form that "mayfly batch" reads, without StdinReader and Stream.
func (r Request) MarshalJSON() ([]byte, error) {
	wire := requestJSON{
		Code: &r.Code, Stdin: r.Stdin, Engine: r.Engine, MemoryBytes: r.Memory, User: r.User,
		TimeoutMS: float64(r.Timeout) / float64(time.Millisecond),
	}
	for _, f := range r.Files {
		file := fileJSON{Name: f.Name, Path: f.Path}
		if f.Path == "" {
			file.Base64 = new(base64.StdEncoding.EncodeToString(f.Data))
		}
		wire.Files = append(wire.Files, file)
	}
	return json.Marshal(wire)
}

// UnmarshalJSON is safe for JSON from anywhere: it refuses a file's "path".
func (r *Request) UnmarshalJSON(data []byte) (err error) {
	*r, err = decodeRequest(data, false)
	return err
}

// DecodeLocalRequest reads a request in which a file may have a "path". Whoever
// wrote it can read any file that this process can.
func DecodeLocalRequest(data []byte) (Request, error) { return decodeRequest(data, true) }

func decodeRequest(data []byte, local bool) (Request, error) {
	var wire requestJSON
	if err := decodeStrictly(data, &wire); err != nil {
		return Request{}, err
	}
	if wire.Code == nil {
		return Request{}, invalid(`"code" is missing`)
	} else if wire.Notebook != "" {
		return Request{}, invalid(`this version of mayfly has no notebooks: leave "notebook" empty`)
	}
	const longest = float64(math.MaxInt64 / 2)
	r := Request{
		Code: *wire.Code, Stdin: wire.Stdin, Engine: wire.Engine, Memory: wire.MemoryBytes, User: wire.User,
		Timeout: time.Duration(max(-longest, min(math.Ceil(wire.TimeoutMS*float64(time.Millisecond)), longest))),
	}
	for i, f := range wire.Files {
		file, err := f.decode(local)
		if err != nil {
			return Request{}, invalid("file %d (%.100q) %v", i+1, f.Name, err)
		}
		r.Files = append(r.Files, file)
	}
	return r, nil
}

func (f fileJSON) decode(local bool) (File, error) {
	contents := 0
	for _, has := range []bool{f.Text != nil, f.Base64 != nil, f.ID != "", f.Path != ""} {
		if has {
			contents++
		}
	}
	switch {
	case f.Path != "" && !local:
		return File{}, errors.New(`has a "path", which is not taken here: send "text" or "base64"`)
	case contents != 1:
		return File{}, errors.New(`needs exactly one of "text", "base64", "id" and, in a batch, "path"`)
	case f.ID != "":
		return File{}, errors.New(`has an "id", and this version of mayfly stores no files`)
	case f.Text != nil:
		return File{Name: f.Name, Data: []byte(*f.Text)}, nil
	case f.Base64 != nil:
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*f.Base64, "=\r\n"))
		if err != nil {
			return File{}, errors.New("has " + err.Error())
		}
		return File{Name: f.Name, Data: data}, nil
	}
	return File{Name: f.Name, Path: f.Path}, nil
}

// decodeStrictly words encoding/json's errors for someone who has only seen the JSON.
func decodeStrictly(data []byte, into any) error {
	if !utf8.Valid(data) {
		return invalid("it is not UTF-8 text")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return invalid(`it must be a JSON object, such as {"code": "print(1)"}`)
		}
		forms := map[reflect.Kind]string{
			reflect.String: "a string", reflect.Float64: "a number", reflect.Int64: "a whole number",
			reflect.Slice: "a list", reflect.Struct: "a list of objects",
		}
		return invalid("%q must be %s, not %.40s", wrong.Field, forms[wrong.Type.Kind()], wrong.Value)
	}
	switch {
	case err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return invalid("there is more after the JSON object")
	case err == nil:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return invalid("the JSON is cut short")
	case strings.HasPrefix(err.Error(), "json: "):
		return invalid("%.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return invalid("it is not JSON: %v", err)
}
