package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// An object is a part of the OpenAPI document, with the field names that the specification gives it.
type object = map[string]any

// A parameter is a name in a query.
type parameter struct {
	name        string
	description string
	kind        string // its JSON type
	required    bool
	example     string
}

var (
	nameParameter = parameter{
		name:        "name",
		description: "The name under which code finds the file. A form can give it instead",
		kind:        "string",
		required:    true,
		example:     "sales.csv",
	}
	userParameter = parameter{
		name:        "user",
		description: "The end user, beneath the key's user, whose files or notebooks these are",
		kind:        "string",
	}
	beforeParameter = parameter{
		name:        "before",
		description: "The number of the first step to forget",
		kind:        "integer",
		required:    true,
	}
	sheetParameter = parameter{
		name:        "sheet",
		description: "The sheet of a workbook to describe, if not the first",
		kind:        "string",
	}
	optionsParameter = parameter{
		name:        "options",
		description: "A JSON object of the keywords of mayfly.read_table, to override its guesses",
		kind:        "string",
	}
)

const aboutAPI = "Runs Python that nobody trusts. Ignore fields that you do not know. " +
	"Every reply has the header " + web.IDHeader + ", with which the operator can find it in the log."

const aboutEvents = `With "Accept: text/event-stream": events named stdout, stderr and escalated, whose data is ` +
	`{"text": ...}, and last one named result or error. After escalated, discard the output before it. ` +
	`An event named waiting has calls to answer, and the stream goes on once the run is resumed.`

// serveDocument returns the handler of /openapi.json, which makes the document when it is first asked for.
func serveDocument(operations []operation, version string) func(*web.Exchange) error {
	encoded := sync.OnceValues(func() (json.RawMessage, error) {
		return json.Marshal(document(operations, version))
	})
	return func(x *web.Exchange) error {
		text, err := encoded()
		if err != nil {
			return err
		}
		return x.Reply(http.StatusOK, text)
	}
}

// document describes the operations, and the types that they decode and encode.
func document(operations []operation, version string) object {
	types := newSchemas()
	paths := map[string]object{}
	for _, o := range operations {
		if paths[o.path] == nil {
			paths[o.path] = object{}
		}
		paths[o.path][strings.ToLower(o.method)] = o.describe(types)
	}

	key := object{
		"type":        "http",
		"scheme":      "bearer",
		"description": `From "mayfly keys create". A server with no keys needs none.`,
	}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title":       "mayfly",
			"version":     version,
			"description": aboutAPI,
		},
		"paths":      paths,
		"components": object{"schemas": types.byName, "securitySchemes": object{"key": key}},
	}
}

func (o operation) describe(types *schemas) object {
	described := object{"operationId": o.id, "summary": o.summary, "responses": o.responses(types)}
	if parameters := o.parameters(); len(parameters) > 0 {
		described["parameters"] = parameters
	}
	if o.takes != nil {
		body := object{"content": content(types, o.takes)}
		if o.takes != anyBytes { // an empty file is a file too
			body["required"] = true
		}
		described["requestBody"] = body
	}
	if !o.open {
		described["security"] = []object{{"key": []string{o.scope}}}
	}
	return described
}

var pathWildcard = regexp.MustCompile(`\{(\w+)\}`)

func (o operation) parameters() []object {
	var all []object
	for _, match := range pathWildcard.FindAllStringSubmatch(o.path, -1) {
		all = append(all, object{"name": match[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, p := range o.query {
		described := object{
			"name":        p.name,
			"in":          "query",
			"description": p.description,
			"schema":      object{"type": p.kind},
		}
		if p.required {
			described["required"] = true
		}
		if p.example != "" {
			described["example"] = p.example
		}
		all = append(all, described)
	}
	return all
}

func (o operation) responses(types *schemas) object {
	status := cmp.Or(o.status, http.StatusOK)
	success := object{"description": http.StatusText(status)}
	if o.gives != nil {
		forms := content(types, o.gives)
		if o.waits {
			either := []object{types.of(o.gives), types.of(waiting{})}
			forms["application/json"] = object{"schema": object{"anyOf": either}}
		}
		if o.streams {
			forms[eventStream] = object{"schema": object{"description": aboutEvents}}
		}
		success["content"] = forms
	}
	responses := object{strconv.Itoa(status): success}
	if o.mayBeEmpty {
		responses[strconv.Itoa(http.StatusNoContent)] = object{"description": http.StatusText(http.StatusNoContent)}
	}

	retryAfter := object{"description": "Seconds to wait. Nothing was done", "schema": object{"type": "integer"}}
	for status, name := range web.ProblemTypes {
		failure := object{"description": name, "content": content(types, web.Failure{})}
		if web.Retryable(status) {
			failure["headers"] = object{"Retry-After": retryAfter}
		}
		responses[strconv.Itoa(status)] = failure
	}
	return responses
}

// content describes a body, given a value of its Go type or its mediaType.
func content(types *schemas, body any) object {
	if kind, raw := body.(mediaType); raw {
		schema := object{"type": "string", "format": "binary", "contentMediaType": string(anyBytes)}
		return object{string(kind): object{"schema": schema}}
	}
	return object{"application/json": object{"schema": types.of(body)}}
}
