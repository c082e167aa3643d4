package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/wire"
	"github.com/mayfly-sandbox/mayfly/store"
)

// schemas describes Go types in JSON Schema, as encoding/json writes them. Each struct is described once, under its
// name, so that a generated client has the same types as this package.
//
// It knows only the kinds of type that the API has. Any other is a mistake in this program, so it panics, and the
// package's tests fail.
type schemas struct {
	byName map[string]object
	types  map[string]reflect.Type
}

func newSchemas() *schemas {
	return &schemas{byName: map[string]object{}, types: map[string]reflect.Type{}}
}

// of returns the schema of a value's type.
func (s *schemas) of(value any) object {
	return s.ofType(reflect.TypeOf(value))
}

func (s *schemas) ofType(t reflect.Type) object {
	switch t {
	case reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	case reflect.TypeFor[[]byte]():
		return object{"type": "string", "contentEncoding": "base64"}
	case reflect.TypeFor[json.RawMessage](), reflect.TypeFor[any]():
		return object{}
	}

	switch t.Kind() {
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Int, reflect.Int64:
		return object{"type": "integer", "format": "int64"}
	case reflect.Float64:
		return object{"type": "number", "format": "double"}
	case reflect.String:
		return object{"type": "string"}
	case reflect.Slice:
		return object{"type": []string{"array", "null"}, "items": s.ofType(t.Elem())}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": s.ofType(t.Elem())}
	case reflect.Pointer:
		return s.ofType(t.Elem())
	case reflect.Struct:
		return s.reference(t)
	}
	panic(fmt.Sprintf("the OpenAPI document cannot describe the type %v", t))
}

// otherNames are for the types whose own names are taken, or say too little outside their package.
var otherNames = map[reflect.Type]string{
	reflect.TypeFor[store.Record]():      "RunRecord",
	reflect.TypeFor[store.ToolCall]():    "CallRecord",
	reflect.TypeFor[mayfly.RecordPage](): "RunPage",
}

// reference returns a reference to a struct's schema, which it adds if this is the first use. A struct that has no
// name is described in place.
func (s *schemas) reference(t reflect.Type) object {
	if t.Name() == "" {
		return s.ofStruct(t)
	}
	name := cmp.Or(otherNames[t], strings.ToUpper(t.Name()[:1])+t.Name()[1:])
	known, ok := s.types[name]
	if ok && known != t {
		panic(fmt.Sprintf("the types %v and %v would have the same name in the OpenAPI document", known, t))
	}
	if !ok {
		s.types[name] = t
		s.byName[name] = s.ofStruct(t)
	}
	return object{"$ref": "#/components/schemas/" + name}
}

func (s *schemas) ofStruct(t reflect.Type) object {
	isRequest := t.PkgPath() == reflect.TypeFor[wire.Request]().PkgPath()
	properties := object{}
	var required []string
	for _, field := range reflect.VisibleFields(t) {
		tag := strings.Split(field.Tag.Get("json"), ",")
		name := cmp.Or(tag[0], field.Name)
		if !field.IsExported() || field.Anonymous || name == "-" || field.Tag.Get("hidden") == "true" {
			continue
		}
		property := s.ofField(field)
		if isRequest {
			property["description"] = wire.Descriptions[t.Name()+"."+field.Name]
		}
		properties[name] = property
		if !slices.Contains(tag[1:], "omitempty") && !slices.Contains(tag[1:], "omitzero") {
			required = append(required, name)
		}
	}

	schema := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		schema["required"] = required
	}
	// A request with an unknown field is refused, whereas a reply may gain fields.
	if isRequest {
		schema["additionalProperties"] = false
	}
	return schema
}

// ofField adds what a field's tags say to the schema of its type.
func (s *schemas) ofField(field reflect.StructField) object {
	schema := s.ofType(field.Type)
	if text, ok := field.Tag.Lookup("doc"); ok {
		schema["description"] = text
	}
	if text, ok := field.Tag.Lookup("example"); ok {
		schema["examples"] = []string{text}
	}
	if text, ok := field.Tag.Lookup("enum"); ok {
		schema["enum"] = strings.Split(text, ",")
	}
	if text, ok := field.Tag.Lookup("pattern"); ok {
		schema["pattern"] = text
	}
	for _, bound := range []string{"minimum", "maxLength"} {
		if text, ok := field.Tag.Lookup(bound); ok {
			schema[bound] = json.Number(text)
		}
	}
	if field.Tag.Get("nullable") == "true" {
		schema["type"] = []any{schema["type"], "null"}
	}
	return schema
}
