package httpapi

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestEachKeyHasItsOwnChildren(t *testing.T) {
	config := testConfig(t)
	config.Wasm.Isolation = "process"
	s := start(t, config)
	// A route that did not say whose request it has would use this run's child.
	s.expect(200, "success", "POST /v1/run", small)
	const withTheSpare = 2
	want := withTheSpare

	describeCall := strings.Replace(toolCall(`{"file": "ID"}`), "run_python", "describe_file", 1)
	for _, c := range []struct{ line, body, reply string }{
		{line: "POST /v1/run", body: small, reply: "success"},
		{line: "POST /v1/explain", body: small, reply: "allowed"},
		{line: "GET /v1/files/ID/describe", reply: "amount"},
		{line: "POST /run_code", body: `{"code": "print(6 * 7)", "language": "python"}`, reply: "42"},
		{line: "POST /mcp", body: toolCall(small), reply: "42"},
		{line: "POST /mcp", body: describeCall, reply: "amount"},
	} {
		// The keys all have one user, since it is the key that counts.
		key := s.newKey(mayfly.Key{User: "app"})
		id := idOf(s.expect(201, "", "POST /v1/files?name=a.csv", "amount\n1\n", key))
		withID := strings.NewReplacer("ID", id)
		for range 2 {
			s.expect(200, c.reply, withID.Replace(c.line), withID.Replace(c.body), append(mcpHeaders, key)...)
		}
		want++
		if !testenv.Eventually(func() bool { return len(testenv.OwnJailed()) == want }) {
			t.Fatalf("after %s %s there are %d children, want %d", c.line, c.body, len(testenv.OwnJailed()), want)
		}
	}
}
