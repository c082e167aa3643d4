package mcp

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mayfly-sandbox/mayfly"
)

// The parts share a sandbox, which is slow to start.
func TestTools(t *testing.T) {
	sandbox := startSandbox(t)
	parts := map[string]func(*testing.T, *mayfly.Sandbox){
		"loose arguments":    testLooseArguments,
		"wrong arguments":    testWrongArguments,
		"schemas":            testSchemas,
		"structured content": testStructuredContent,
		"edits":              testEditsToAnInput,
		"written files":      testWrittenFiles,
		"decomposed names":   testDecomposedNames,
		"a large figure":     testLargeFigure,
	}
	for name, test := range parts {
		t.Run(name, func(t *testing.T) { test(t, sandbox) })
	}
}

func testLooseArguments(t *testing.T, sandbox *mayfly.Sandbox) {
	h := connect(t, sandbox, "test")
	h.session.Notebook = ""
	h.write("a.py", "") // a script comes only if it is asked for
	h.write("[b].py", "")

	const list = `"code": "import os; os.listdir()"`
	for files, want := range map[string]string{
		`["a.py"]`:       "['a.py']",
		`"[\"a.py\"]"`:   "['a.py']",
		`"a.py"`:         "['a.py']",
		`"[b].py"`:       "['[b].py']",
		`["a.py", null]`: "['a.py']",
		`null`:           "[]",
		`"null"`:         "[]",
		`"[]"`:           "[]",
		`""`:             "[]",
	} {
		h.expect(want, "run_python", `{`+list+`, "files": `+files+`}`)
	}
	for _, timeout := range []string{`50`, `"50"`, `50.0`, `" 5e1 "`} {
		h.expect("limit of 50ms", "run_python", `{"code": "while 1: 0", "timeout_ms": `+timeout+`}`)
	}
	h.expect("42", "run_python", `{"code": "6 * 7", "stdin": null, "timeout_ms": null, "unheard_of": null}`)
	h.expect("'null'", "run_python", `{"code": "input()", "stdin": "null", "timeout_ms": ""}`)

	h.write("c.csv", "a|b\n1|2\n")
	for _, options := range []string{`{"delimiter": ";"}`, `"{\"delimiter\": \";\", \"encoding\": null}"`} {
		h.expect("a|b", "describe_file", `{"file": "c.csv", "options": `+options+`}`)
	}
	if h.expect("", "describe_file", `{"file": "c.csv", "options": null}`).IsError {
		t.Error("null is not taken for no options")
	}
}

func testWrongArguments(t *testing.T, sandbox *mayfly.Sandbox) {
	h := connect(t, sandbox, "test")
	for arguments, want := range map[string]string{
		`{}`:                                 `"code" is missing`,
		`{"code": null}`:                     `"code" is missing`,
		`{"code": 1}`:                        `"code" must be a string`,
		`{"code": "", "timeout_ms": "5s"}`:   `"timeout_ms" must be a number`,
		`{"code": "", "timeout_ms": "NaN"}`:  `"timeout_ms" must be a number`,
		`{"code": "", "timeout_ms": -1}`:     `"timeout_ms" must be a number`,
		`{"code": "", "files": {"a": 1}}`:    `"files" must be a list`,
		`{"code": "", "files": "[\"a.csv"}`:  `there is no file`,
		`{"code": "", "timeout_seconds": 5}`: `no argument "timeout_seconds"`,
	} {
		if !h.expect(want, "run_python", arguments).IsError {
			t.Errorf("%s is no error", arguments)
		}
	}
}

func testSchemas(t *testing.T, sandbox *mayfly.Sandbox) {
	h := connect(t, sandbox, "test")
	for _, name := range []string{"run_python", "describe_file", "reset_notebook"} {
		tool := h.tool(name)
		checkForGemini(t, name, tool.InputSchema)
		if size := len(tool.Description); size == 0 || size > maxDescription {
			t.Errorf("the description of %s has %d bytes", name, size)
		}
	}

	// The structured content keeps to its schema.
	var schema jsonschema.Schema
	check(json.Unmarshal(must(json.Marshal(h.tool("run_python").OutputSchema)), &schema))
	for _, code := range []string{"open('a', 'w').close(); [1]", "1/0"} {
		var content any
		check(json.Unmarshal(must(json.Marshal(h.run("", code).StructuredContent)), &content))
		if err := must(schema.Resolve(nil)).Validate(content); err != nil {
			t.Errorf("%s: %v", code, err)
		}
	}
}

// checkForGemini refuses a list as a type, an array with no items, and a boolean as a schema.
func checkForGemini(t *testing.T, path string, value any) {
	schema, _ := value.(map[string]any)
	kind, hasOneType := schema["type"].(string)
	if !hasOneType || schema["additionalProperties"] != nil {
		t.Errorf("%s has the schema %v", path, value)
	}
	if kind == "array" {
		checkForGemini(t, path+"[]", schema["items"])
	}
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		checkForGemini(t, path+"."+name, property)
	}
}

func testStructuredContent(t *testing.T, sandbox *mayfly.Sandbox) {
	cases := []struct {
		client, setting string
		structured      bool
	}{
		{client: "a-program", setting: "auto", structured: true},
		{client: "codexterity", setting: "auto", structured: true},
		{client: "claude-code", setting: "auto"},
		{client: "codex-mcp-client", setting: "auto"},
		{client: "gemini-cli-mcp-client", setting: "auto"},
		{client: "opencode", setting: "auto"},
		{client: "claude-code", setting: "always", structured: true},
		{client: "a-program", setting: "never"},
	}
	for _, c := range cases {
		h := connect(t, sandbox, c.client)
		h.session.Config.MCP.StructuredContent = c.setting
		h.write("a.csv", "city\nOslo\n")
		forms := map[string]any{
			"a schema":      h.tool("run_python").OutputSchema,
			"a result":      h.run("42", "6 * 7").StructuredContent,
			"a failure":     h.run("ZeroDivisionError", "1/0").StructuredContent,
			"a description": h.expect("city", "describe_file", `{"file": "a.csv"}`).StructuredContent,
		}
		for what, form := range forms {
			if (form != nil) != c.structured {
				t.Errorf("%+v: %s is %v", c, what, form)
			}
		}
	}
}
