package mayfly_test

import (
	"encoding/json"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
)

func TestStubsArePythonWhateverTheirText(t *testing.T) {
	const hostile = "ends \"\"\"\nraise SystemExit\r\x00 \\N{x} \\ é\""
	quoted, _ := json.Marshal(hostile)
	text := string(quoted)
	schema := `{"type": "object", "required": ["class", "node"], "properties": {
		"max-rows": {"type": "integer", "default": 10, "minimum": 1},
		"class": {"enum": [` + text + `, 1, null], "description": ` + text + `},
		"node": {"$ref": "#/$defs/None"},
		` + text + `: {"type": ["string", "null"], "default": ` + text + `}},
		"$defs": {"None": {"properties": {
			"in": {"type": "array", "items": {"$ref": "#/$defs/None"}, "description": ` + text + `}}}}}`
	stubs := mayfly.Stubs(
		mayfly.Tool{Name: "f", Description: hostile, Parameters: []byte(schema), Returns: []byte(schema)},
		mayfly.Tool{Name: "g", Description: hostile, Async: true},
	)

	const code = `import inspect, json, sys, typing
stubs, text = json.load(sys.stdin)
exec(stubs)
_, second, third, fourth = inspect.signature(f).parameters.values()
assert fourth.default == text and typing.get_args(second.annotation) == (text, 1, None)
assert inspect.getdoc(g) == text, g.__doc__
list(inspect.signature(f).parameters)[:3], list(third.annotation.__annotations__)`
	stdin, _ := json.Marshal([]string{stubs, hostile})
	sandbox := start(t, func(c *mayfly.Config) { c.Limits.Stdin = 1 << 20 })
	result := run(t, sandbox, mayfly.Request{Code: code, Stdin: string(stdin)}, mayfly.StatusSuccess)
	contains(t, result.Value.Text, "(['max_rows', 'class_', 'node'], ['in'])")
}
