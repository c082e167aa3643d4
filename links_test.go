package mayfly_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheLibraryLinksNoServer(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "wazero") {
		t.Fatalf("%v: %s", err, out)
	}
	for _, unwanted := range []string{"danielgtaylor/huma", "modelcontextprotocol", "prometheus", "nats-io", "internal/server", "internal/mcp"} {
		if strings.Contains(string(out), unwanted) {
			t.Errorf("a program that imports the library links %s", unwanted)
		}
	}
}
