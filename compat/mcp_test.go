//go:build compat

package compat

import (
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCP(t *testing.T) {
	m := newInstall(t)
	s := m.serve()
	s.upload("")

	found := facts{}
	describeMCP(t, found, "stdio", &mcp.CommandTransport{Command: m.command("mcp", "--dir", ".")})
	describeMCP(t, found, "/mcp", &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp?notebook=chat"})
	found.check(t, "mcp.txt")
}

// describeMCP adds the tools that a client sees, and what each of them answers.
func describeMCP(t *testing.T, found facts, name string, transport mcp.Transport) {
	client := mcp.NewClient(&mcp.Implementation{Name: "compat", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		input := &schemaReader{found: found, document: member(tool.InputSchema)}
		input.addSchema(name+" "+tool.Name+": arguments", tool.InputSchema, inRequest)
		if tool.OutputSchema != nil {
			output := &schemaReader{found: found, document: member(tool.OutputSchema)}
			output.addSchema(name+" "+tool.Name+": result", tool.OutputSchema, inResponse)
		}
	}

	for i, call := range []*mcp.CallToolParams{
		{Name: "run_python", Arguments: object{"code": "x = input(); print(x)", "stdin": "typed", "timeout_ms": 20000}},
		{Name: "run_python", Arguments: object{"code": "x, len(open('sales.csv').read())", "files": []string{"*.csv"}}},
		{Name: "describe_file", Arguments: object{"file": "sales.csv", "options": object{"header": true}}},
		{Name: "reset_notebook", Arguments: object{}},
		{Name: "run_python", Arguments: object{"code": "x"}},
	} {
		result, err := session.CallTool(t.Context(), call)
		if err != nil {
			t.Fatalf("%s %s: %v", name, call.Name, err)
		}
		subject := fmt.Sprintf("%s call %d, of %s", name, i+1, call.Name)
		found.add("%s: is an error: %t", subject, result.IsError)
		if result.StructuredContent != nil {
			found.addJSON(subject+": result", result.StructuredContent, volatile)
		}
	}
}
