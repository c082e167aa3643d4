//go:build compat

package compat

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// An object is a decoded JSON object.
type object = map[string]any

// member returns the object at the path of names, or nil.
func member(value any, names ...string) object {
	found, _ := value.(object)
	for _, name := range names {
		found, _ = found[name].(object)
	}
	return found
}

// texts returns a JSON array, or a single value, as sorted strings.
func texts(value any) []string {
	if value == nil {
		return nil
	}
	items, isArray := value.([]any)
	if !isArray {
		items = []any{value}
	}
	var all []string
	for _, item := range items {
		all = append(all, fmt.Sprint(item))
	}
	slices.Sort(all)
	return all
}

// A direction says who writes the values of a schema. A request may not require more than it did, and a response
// may not promise less.
type direction int

const (
	inRequest direction = iota
	inResponse
)

// A schemaReader turns the JSON schemas of one document into facts. It follows references, so a schema may be
// renamed or inlined.
type schemaReader struct {
	found    facts
	document object
	// open holds the references that are being followed, since a schema may contain itself.
	open []string
}

func (r *schemaReader) resolve(value any) object {
	reference, isReference := member(value)["$ref"].(string)
	if !isReference {
		return member(value)
	}
	return member(r.document, strings.Split(reference, "/")[1:]...)
}

func (r *schemaReader) addSchema(path string, value any, side direction) {
	if reference, isReference := member(value)["$ref"].(string); isReference {
		if slices.Contains(r.open, reference) {
			return
		}
		r.open = append(r.open, reference)
		defer func() { r.open = r.open[:len(r.open)-1] }()
	}
	schema := r.resolve(value)

	// A route that gains a second kind of reply still has the first.
	alternatives := slices.Concat(array(schema["oneOf"]), array(schema["anyOf"]))
	for _, alternative := range alternatives {
		r.addSchema(path, alternative, side)
	}
	if len(alternatives) > 0 {
		return
	}

	r.addType(path, schema, side)
	r.addRequired(path, schema, side)
	for name, property := range member(schema, "properties") {
		r.addSchema(path+"."+name, property, side)
	}
	if items, ok := schema["items"]; ok {
		r.addSchema(path+"[]", items, side)
	}
}

func (r *schemaReader) addType(path string, schema object, side direction) {
	types := texts(schema["type"])
	nullable := slices.Contains(types, "null")
	types = slices.DeleteFunc(types, func(name string) bool { return name == "null" })
	if len(types) == 0 {
		types = []string{"any"}
	}
	r.found.add("%s has the type %s", path, strings.Join(types, " or "))

	if nullable && side == inRequest {
		r.found.add("%s may be null", path)
	}
	if !nullable && side == inResponse {
		r.found.add("%s is not null", path)
	}
	for _, keyword := range []string{"format", "contentEncoding", "enum"} {
		for _, value := range texts(schema[keyword]) {
			r.found.add("%s has the %s %s", path, keyword, value)
		}
	}
}

func (r *schemaReader) addRequired(path string, schema object, side direction) {
	required := texts(schema["required"])
	if side == inResponse {
		for _, name := range required {
			r.found.add("%s.%s is always there", path, name)
		}
		return
	}
	if member(schema, "properties") != nil {
		r.found.add("%s requires only %v", path, required)
	}
}

func array(value any) []any {
	items, _ := value.([]any)
	return items
}

func (r *schemaReader) addOperation(route string, operation object) {
	r.found.add("%s is named %s", route, operation["operationId"])

	var required []string
	for _, item := range array(operation["parameters"]) {
		parameter := r.resolve(item)
		name := fmt.Sprint(parameter["in"], " parameter ", parameter["name"])
		r.addSchema(route+" "+name, parameter["schema"], inRequest)
		if parameter["required"] == true {
			required = append(required, name)
		}
	}
	slices.Sort(required)
	r.found.add("%s requires only %q", route, required)

	for mediaType, content := range member(r.resolve(operation["requestBody"]), "content") {
		r.addSchema(route+" takes "+mediaType+": body", member(content)["schema"], inRequest)
	}
	for status, response := range member(operation, "responses") {
		r.found.add("%s may answer %s", route, status)
		subject := route + " " + status
		if status >= "400" {
			// All routes share the errors, so one description of each is enough.
			subject = "error " + status
		}
		for mediaType, content := range member(r.resolve(response), "content") {
			r.addSchema(subject+" gives "+mediaType+": body", member(content)["schema"], inResponse)
		}
		for header := range member(r.resolve(response), "headers") {
			r.found.add("%s has the header %s", subject, header)
		}
	}
}

func TestOpenAPIDocument(t *testing.T) {
	s := newInstall(t).serve()
	document := decode[object](t, s.expect(http.StatusOK, "GET /openapi.json", ""))

	reader := &schemaReader{found: facts{}, document: document}
	for path, operations := range member(document, "paths") {
		for method, operation := range member(operations) {
			reader.addOperation(strings.ToUpper(method)+" "+path, member(operation))
		}
	}
	for name, scheme := range member(document, "components", "securitySchemes") {
		reader.found.addJSON("security scheme "+name, scheme, []string{"description"})
	}
	reader.found.check(t, "openapi.txt")
}
