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

	"github.com/mayfly-sandbox/mayfly/internal/wire"
)

// MarshalJSON writes the form that "mayfly batch" reads, without StdinReader, Workspace, DataForms and any function.
func (r Request) MarshalJSON() ([]byte, error) {
	form := wire.Request{
		Code:        &r.Code,
		Stdin:       r.Stdin,
		Engine:      r.Engine,
		TimeoutMS:   float64(r.Timeout) / float64(time.Millisecond),
		MemoryBytes: r.Memory,
		User:        r.User,
		Notebook:    r.Notebook,
		Script:      r.Script,
		Bundles:     r.Bundles,
	}
	for _, f := range r.Files {
		file := wire.File{Name: f.Name, Path: f.Path, ID: f.ID, KeepEdits: f.KeepEdits}
		if f.Path == "" && f.ID == "" {
			file.Base64 = new(base64.StdEncoding.EncodeToString(f.Data))
		}
		form.Files = append(form.Files, file)
	}
	for _, tool := range r.Tools {
		form.Tools = append(form.Tools, wire.Tool(tool.definition()))
	}
	return json.Marshal(form)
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
	var form wire.Request
	if err := decodeStrictly(data, &form); err != nil {
		return Request{}, err
	}
	if form.Code == nil {
		return Request{}, invalid(`"code" is missing`)
	}
	r := Request{
		Code:     *form.Code,
		Stdin:    form.Stdin,
		Engine:   form.Engine,
		Timeout:  fromMilliseconds(form.TimeoutMS),
		Memory:   form.MemoryBytes,
		User:     form.User,
		Notebook: form.Notebook,
		Script:   form.Script,
		Bundles:  form.Bundles,
	}
	for i, f := range form.Files {
		file, err := decodeFile(f, local)
		if err != nil {
			return Request{}, invalid("file %d (%.100q) %v", i+1, f.Name, err)
		}
		file.KeepEdits = f.KeepEdits
		r.Files = append(r.Files, file)
	}
	r.Tools = toolsOf(form.Tools)
	return r, nil
}

// DecodeTools reads an object whose one field is "tools", as a request has it. The tools have no functions.
func DecodeTools(data []byte) ([]Tool, error) {
	var form *wire.ToolList
	if err := decodeStrictly(data, &form); err != nil {
		return nil, err
	}
	if form == nil {
		return nil, invalid(`it must be a JSON object, such as {"tools": []}`)
	}
	return toolsOf(form.Tools), nil
}

func toolsOf(forms []wire.Tool) []Tool {
	var all []Tool
	for _, form := range forms {
		all = append(all, Tool{
			Name:        form.Name,
			Description: form.Description,
			Parameters:  form.Parameters,
			Returns:     form.Returns,
			Async:       form.Async,
		})
	}
	return all
}

// fromMilliseconds rounds away from zero, so that a tiny timeout does not become none, and cannot overflow.
func fromMilliseconds(milliseconds float64) time.Duration {
	const longest = float64(math.MaxInt64 / 2)
	nanoseconds := math.Ceil(math.Abs(milliseconds) * float64(time.Millisecond))
	bounded := min(nanoseconds, longest)
	return time.Duration(math.Copysign(bounded, milliseconds))
}

func decodeFile(f wire.File, local bool) (File, error) {
	contents := 0
	for _, has := range []bool{f.Text != nil, f.Base64 != nil, f.ID != "", f.Path != ""} {
		if has {
			contents++
		}
	}
	switch {
	case f.Path != "" && !local:
		return File{}, errors.New(`has a "path", which is not taken here: send "text", "base64" or "id"`)
	case contents != 1:
		return File{}, errors.New(`needs exactly one of "text", "base64", "id" and, in a batch, "path"`)
	case f.ID != "":
		return File{Name: f.Name, ID: f.ID}, nil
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
			reflect.Slice: "a list", reflect.Struct: "a list of objects", reflect.Bool: "true or false",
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
