package upstream

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// The ways to reach a server.
const (
	overStdio = "stdio"
	overHTTP  = "http"
	overSSE   = "sse"
)

// An entry is one server of the file, with its variables expanded.
type entry struct {
	name      string
	disabled  bool
	transport string

	command string
	args    []string
	env     map[string]string
	cwd     string

	url     *url.URL
	headers map[string]string

	expanded []string // the values that came from mayfly's environment
	ignored  []string // the keys that mean nothing here
}

func parseEntry(name string, text json.RawMessage, file string) (entry, error) {
	r := &entryReader{variables: variables{file: file}}
	if json.Unmarshal(text, &r.members) != nil {
		return entry{}, errors.New(`it must be an object with "command" or "url"`)
	}
	disabled := r.flag("disabled", false)
	enabled := r.flag("enabled", true)
	if disabled || !enabled {
		return entry{disabled: true}, nil
	}

	e := entry{
		name:    name,
		command: r.text("command"),
		args:    r.list("args"),
		env:     r.table("env"),
		cwd:     r.text("cwd"),
		headers: r.table("headers"),
	}
	kind := r.text("type")
	address := cmp.Or(r.text("url"), r.text("httpUrl"), r.text("serverUrl"))
	if r.text("envFile") != "" {
		return entry{}, errors.New(`"envFile" is not read: put the variables in "env", as "${NAME}" if they are secret`)
	}
	if r.err != nil {
		return entry{}, r.err
	}
	e.expanded = r.variables.used
	e.ignored = slices.Sorted(maps.Keys(r.members))

	var err error
	switch {
	case e.command != "" && address != "":
		err = errors.New(`it has both "command" and "url", and can have only one`)
	case e.command != "":
		err = e.useCommand(kind)
	case address != "":
		err = e.useURL(kind, address)
	default:
		err = errors.New(`it needs "command" or "url"`)
	}
	return e, err
}

func (e *entry) useCommand(kind string) error {
	if kind != "" && kind != overStdio {
		return fmt.Errorf(`with "command", its "type" must be "stdio" and not %q`, kind)
	}
	for name := range e.env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return errors.New(`a name in "env" is empty or has "=" in it`)
		}
	}
	e.transport = overStdio
	return nil
}

// useURL quotes neither the URL nor a header's value, since they may hold secrets.
func (e *entry) useURL(kind, address string) error {
	var err error
	e.url, err = url.Parse(address)
	if err != nil || e.url.Host == "" || (e.url.Scheme != "http" && e.url.Scheme != "https") {
		return errors.New(`"url" must be a URL that starts with http:// or https://`)
	}
	for name, value := range e.headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return errors.New(`a name in "headers" has a character that HTTP does not allow, such as ":" or a space`)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the header %q has a line break or another control character", name)
		}
	}

	switch kind {
	case "":
		e.transport = overHTTP
		if strings.HasSuffix(strings.TrimSuffix(e.url.Path, "/"), "/sse") {
			e.transport = overSSE
		}
	case overHTTP, "streamable-http", "streamable_http", "streamableHttp":
		e.transport = overHTTP
	case overSSE:
		e.transport = overSSE
	default:
		return fmt.Errorf(`with "url", its "type" must be "http" or "sse" and not %q`, kind)
	}
	return nil
}

// An entryReader takes members out of an entry, and keeps the first error.
type entryReader struct {
	members   object
	variables variables
	err       error
}

func (r *entryReader) take(key string, into any, expected string) {
	value := r.members[key]
	delete(r.members, key)
	if value != nil && json.Unmarshal(value, into) != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%q must be %s", key, expected))
	}
}

func (r *entryReader) expand(key, text string) string {
	text, err := r.variables.expand(text)
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%q %w", key, err))
	}
	return text
}

func (r *entryReader) flag(key string, value bool) bool {
	r.take(key, &value, "true or false")
	return value
}

func (r *entryReader) text(key string) string {
	var value string
	r.take(key, &value, "a string")
	return r.expand(key, value)
}

func (r *entryReader) list(key string) []string {
	var values []scalar
	r.take(key, &values, "a list of strings")
	var texts []string
	for _, value := range values {
		texts = append(texts, r.expand(key, string(value)))
	}
	return texts
}

// table leaves out the members that are null.
func (r *entryReader) table(key string) map[string]string {
	var values map[string]*scalar
	r.take(key, &values, "an object whose values are strings")
	texts := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != nil {
			texts[name] = r.expand(key, string(*values[name]))
		}
	}
	return texts
}

// A scalar is a string, or a number or a boolean as it was written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '{', '[', 'n':
		return errors.New("not a string")
	}
	*s = scalar(data)
	return nil
}
