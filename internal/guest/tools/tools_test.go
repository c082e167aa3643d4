package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func toolWith(t testing.TB, schema string) *Tool {
	t.Helper()
	set, err := NewSet([]Definition{{Name: "f", Parameters: []byte(schema)}})
	if err != nil {
		t.Fatal(err)
	}
	return set["f"]
}

func withX(schema string) string { return `{"properties": {"x": ` + schema + `}}` }

func TestArgumentsAreCheckedAgainstTheSchema(t *testing.T) {
	const rows = `{"type": "array", "items": {"properties": {"price": {"type": "number"}}, "required": ["price"]}}`
	const draft7 = `{"$schema": "http://json-schema.org/draft-07/schema#", "definitions": {"n": {"type": "integer"}},
		"properties": {"x": {"$ref": "#/definitions/n"}}}`
	const unevaluated = `{"allOf": [{"properties": {"x": {}}}], "unevaluatedProperties": false}`
	const email = `{"pattern": "^(?!\\.)[a-z.]+@[a-z]+$"}`
	for _, c := range []struct{ schema, good, bad, says string }{
		{"", `{}`, `{"x":1}`, "f() got an unexpected keyword argument 'x'; it is f()"},
		{withX(`{"enum": ["a", "b"]}`), `{"x":"a"}`, `{"x":"c"}`, "x: value must be one of 'a', 'b'"},
		{withX(rows), `{"x":[{"price":1}]}`, `{"x":[{"price":1},{"price":"1"}]}`, `x[1]["price"]: got string`},
		{withX(rows), `{"x":[]}`, `{"x":[{}]}`, `x[0]: missing property 'price'`},
		{
			withX(`{"anyOf": [{"type": "string"}, {"type": "null"}]}`), `{"x":null}`, `{"x":1}`,
			"x: got number, want string, or x: got number, want null",
		},
		{withX(`{"maximum": 9007199254740992}`), `{"x":9007199254740992}`, `{"x":9007199254740993}`, "maximum"},
		{withX(email), `{"x":"a.b@c"}`, `{"x":".a@c"}`, "does not match pattern"},
		{withX(email), `{"x":"a@c"}`, `{"x":"a@c\n"}`, "does not match pattern"},
		{draft7, `{"x":1}`, `{"x":"1"}`, "x: got string, want integer"},
		{
			`{"$dynamicAnchor": "a", "type": "object", "properties": {"x": {"$dynamicRef": "#a"}}}`,
			`{"x":{"x":{}}}`, `{"x":{"x":1}}`, `x["x"]: got number, want object`,
		},
		{unevaluated, `{"x":1}`, `{"y":1}`, "y: "},
		{`{"properties": {}, "additionalProperties": {"type": "integer"}}`, `{"y":1}`, `{"y":""}`, "y: got string"},
		{withX(`{}`), `{"x":[[1]]}`, `{"x":` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + `}`, "nested more"},
		{withX(`{"minimum": 0}`), `{"x":1e-300}`, `{"x":1e-999999}`, "too large or too long"},
		{withX(`{}`), `{"x":{"a":1}}`, `{"x":{"a":1,"a":2}}`, "duplicate"},
	} {
		tool := toolWith(t, c.schema)
		if err := tool.Check(t.Context(), []byte(c.good)); err != nil {
			t.Errorf("%s: %v", c.good, err)
		}
		if err := tool.Check(t.Context(), []byte(c.bad)); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: want %q, got %v", c.bad, c.says, err)
		}
	}
}

func TestASchemaReadsNothingOfTheHost(t *testing.T) {
	path := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(path, []byte(`{"type": "string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := NewSet([]Definition{{Name: "f", Parameters: []byte(withX(`{"$ref": "file://` + path + `"}`))}})
	if err == nil || !strings.Contains(err.Error(), "can refer only to its own parts") {
		t.Errorf("got %v", err)
	}
}

func TestABadSchemaIsNamed(t *testing.T) {
	for schema, says := range map[string]string{
		withX(`{"type": "str"}`):         "value must be one of",
		withX(`{"pattern": "("}`):        "not valid regex",
		withX(`{"$ref": "#/$defs/no"}`):  "not found",
		withX(`{"maximum": 1e99999999}`): "too large",
		`true`:                           "the schema of an object",
	} {
		_, err := NewSet([]Definition{{Name: "f", Parameters: []byte(schema)}})
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: want %q, got %v", schema, says, err)
		}
	}
}

// Without their bounds, none of these would end.
func TestNoSchemaOrArgumentsTakeTheHostForLong(t *testing.T) {
	var doubling []string
	for i := range 60 {
		const twice = `"%d": {"allOf": [{"$ref": "#/$defs/%d"}, {"$ref": "#/$defs/%[2]d"}]}`
		doubling = append(doubling, fmt.Sprintf(twice, i, i+1))
	}
	const branch = `{"items": {"$ref": "#/properties/x"}, "type": "array"}`
	nearMatch := strings.Repeat("a", 80) + "b"
	deep := strings.Repeat("[", 60) + "1" + strings.Repeat("]", 60)
	for schema, arguments := range map[string]string{
		`{"$ref": "#/$defs/0", "$defs": {` + strings.Join(doubling, ",") + `, "60": {}}}`: `{}`,
		withX(`{"anyOf": [` + branch + `,` + branch + `]}`):                               `{"x":` + deep + `}`,
		withX(`{"pattern": "^(a+)+$"}`):                                                   `{"x":"` + nearMatch + `"}`,
	} {
		if err := toolWith(t, schema).Check(t.Context(), []byte(arguments)); !errors.Is(err, errTooCostly) {
			t.Errorf("%.100s: %v", schema, err)
		}
	}
	if err := toolWith(t, `{"$ref": "#"}`).Check(t.Context(), []byte(`{}`)); err == nil {
		t.Error("a schema that is only itself took arguments")
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := toolWith(t, "").Check(ended, []byte(`{}`)); !errors.Is(err, errTooCostly) {
		t.Errorf("after the run's end: %v", err)
	}

	// The bound is above what the largest honest arguments take.
	const record = `{"properties": {"a": {"anyOf": [{"type": "null"}, {"type": "integer"}]}}, "required": ["a"]}`
	many := `{"x":[` + strings.Repeat(`{"a":1234567},`, 70_000) + `{"a":null}]}`
	if err := toolWith(t, withX(`{"items": `+record+`}`)).Check(t.Context(), []byte(many)); err != nil {
		t.Error(err)
	}
}

func TestTheSchemaOfAGoTypeTakesItsJSON(t *testing.T) {
	type input struct {
		Data    []byte           `json:"data"`
		Raw     json.RawMessage  `json:"raw"`
		Maybe   *json.RawMessage `json:"maybe"`
		Address netip.Addr       `json:"address"`
		When    time.Time        `json:"when"`
		Counts  map[string][]int `json:"counts"`
		Any     any              `json:"any"`
	}
	schema, err := SchemaOf(reflect.TypeFor[*input]())
	if err != nil {
		t.Fatal(err)
	}
	raw := json.RawMessage(`{"a":1}`)
	arguments, _ := json.Marshal(input{
		Data: []byte("x"), Raw: raw, Maybe: &raw, Address: netip.IPv6Loopback(), Counts: map[string][]int{"a": {1}},
	})
	tool := toolWith(t, string(schema))
	if err := tool.Check(t.Context(), arguments); err != nil {
		t.Errorf("%s: %v", schema, err)
	}
	if got := tool.parameters.summary("f"); got != "f(data, raw, maybe, address, when, counts, any)" {
		t.Errorf("the order is %s", got)
	}
}

func TestAnAnswerIsOneLine(t *testing.T) {
	answer, err := Value([]byte("{\n \"a\\n\": [1,\n 1e400, \"\\ud800\"]\r\n}"))
	if string(answer) != `={"a\n":[1,1e400,"\ud800"]}` || err != nil {
		t.Errorf("got %s, %v", answer, err)
	}
	if _, err := Value([]byte("1\n=2")); err == nil {
		t.Error("a result could stand for two")
	}
}

// Whatever passes the check is one JSON object, and nothing panics.
func FuzzToolArguments(f *testing.F) {
	f.Add(withX(`{"type": "array", "items": {"$ref": "#"}, "uniqueItems": true}`), `{"x":[{"x":[]},{}]}`)
	f.Add(withX(`{"oneOf": [{"pattern": "^a+$"}, {"multipleOf": 0.1}], "default": "\"\"\""}`), `{"x":1.5e3}`)
	f.Add(`{"$dynamicAnchor": "a", "properties": {"a-b": {"$dynamicRef": "#a"}}}`, `{"a-b":{},"c":1}`)
	f.Fuzz(func(t *testing.T, schema, arguments string) {
		definitions := []Definition{{Name: "f", Parameters: []byte(schema), Returns: []byte(schema)}}
		if !strings.Contains(Stubs(definitions), "def f(") {
			t.Fatal("there is no stub")
		}
		set, err := NewSet(definitions)
		if err != nil || set["f"].Check(t.Context(), []byte(arguments)) != nil {
			return
		}
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(arguments), &object); err != nil || object == nil {
			t.Fatalf("it took %s", arguments)
		}
	})
}
