package httpapi

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// In this version of the protocol a host gives its name only once, and its next request may go to another server.
func testMCPHosts(t *testing.T, s *server) {
	const initialize = `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": ` +
		`{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": %q, "version": "1"}}}`
	const listTools = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	other := s.another(t)

	for name, structured := range map[string]bool{"claude-code": false, "a-program": true} {
		response := s.open("POST /mcp", strings.NewReader(fmt.Sprintf(initialize, name)), mcpHeaders...)
		check(response.Body.Close())
		session := response.Header.Get("Mcp-Session-Id")
		headers := slices.Concat(mcpHeaders, []string{"Mcp-Protocol-Version: 2025-06-18", "Mcp-Session-Id: " + session})

		tools := other.expect(200, "run_python", "POST /mcp", listTools, headers...)
		reply := other.expect(200, `[value]\n42`, "POST /mcp", toolCall(small), headers...)
		hasSchema := strings.Contains(tools, "outputSchema")
		hasJSON := strings.Contains(reply, "structuredContent")
		if hasSchema != structured || hasJSON != structured {
			t.Errorf("%s, in the session %q: a schema: %v; structured content: %v", name, session, hasSchema, hasJSON)
		}
	}
}

func TestMCPWithUploads(t *testing.T) {
	s := start(t, testConfig(t))
	const (
		chat     = "POST /mcp?notebook=chat"
		noMemory = "POST /mcp"
		edit     = `{"code": "print('Rome', file=open('a.csv', 'a'))"}`
		read     = `{"code": "open('a.csv').read().split()"}`
	)
	describe := func(name string) string {
		return strings.Replace(toolCall(`{"file": "`+name+`"}`), "run_python", "describe_file", 1)
	}

	s.expect(201, "", "POST /v1/files?name=a.csv", "city\nOslo\n")
	s.expect(200, "success", chat, toolCall(edit), mcpHeaders...)
	s.expect(200, `["city","Oslo","Rome"]`, chat, toolCall(read), mcpHeaders...)
	s.expect(200, "Rome", chat, describe("a.csv"), mcpHeaders...)
	s.expect(200, `["city","Oslo"]`, noMemory, toolCall(read), mcpHeaders...)

	s.expect(201, "", "POST /v1/files?name=a.csv", "city\nLima\n")
	s.expect(200, `["city","Lima"]`, chat, toolCall(read), mcpHeaders...)

	for _, city := range []string{"Bern", "Baku"} {
		write := `{"code": "print('city', '` + city + `', sep=chr(10), file=open('b.csv', 'w'))"}`
		s.expect(200, "success", noMemory, toolCall(write), mcpHeaders...)
		s.expect(200, city, noMemory, describe("b.csv"), mcpHeaders...)
	}
}
