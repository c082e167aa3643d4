package tools

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaOf returns the JSON Schema of a Go type.
func SchemaOf(t reflect.Type) (json.RawMessage, error) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	special := map[reflect.Type]*jsonschema.Schema{}
	findSpecialTypes(t, special, map[reflect.Type]bool{})
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: special})
	if err != nil {
		return nil, err
	}
	simplify(schema)
	return json.Marshal(schema)
}

// findSpecialTypes gives a schema to each type whose JSON is not what its Go kind suggests.
func findSpecialTypes(t reflect.Type, special map[reflect.Type]*jsonschema.Schema, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	pointer := reflect.PointerTo(t)
	switch {
	case t == reflect.TypeFor[time.Time]():
		special[t] = &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[json.Number]():
		special[t] = &jsonschema.Schema{Type: "number"}
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()), pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		special[t] = &jsonschema.Schema{}
	case pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		special[t] = &jsonschema.Schema{Type: "string"}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		special[t] = &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			findSpecialTypes(field.Type, special, seen)
		}
	case slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, t.Kind()):
		findSpecialTypes(t.Elem(), special, seen)
	}
}

// simplify leaves null out of the types of lists, since a nil one is sent as empty. It also mends a pointer to a type
// that takes any JSON, which the library would have take only null.
func simplify(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if slices.Equal(schema.Types, []string{"null", "array"}) {
		schema.Type = "array"
		schema.Types = nil
	}
	if slices.Equal(schema.Types, []string{"null"}) {
		schema.Types = nil
	}
	if schema.Type == "object" && schema.Properties == nil && schema.AdditionalProperties.Not != nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	simplify(schema.Items)
	simplify(schema.AdditionalProperties)
	for _, property := range schema.Properties {
		simplify(property)
	}
}

// DescribeDecoding words the error for arguments that fit the schema and not the Go type, such as 3.0 for an int.
func DescribeDecoding(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		value := strings.TrimPrefix(wrong.Value, "number ")
		return fmt.Errorf("%s: got %.100s, want %s", wrong.Field, value, wrong.Type.Kind())
	}
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("got %.100q, want a time with its zone, such as 2026-01-31T09:00:00Z", wrong.Value)
	}
	return err
}
