package mayfly_test

import (
	"os/exec"
	"strings"
	"testing"
)

func linkedBy(t *testing.T, pkg string) string {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pkg).Output()
	if err != nil || !strings.Contains(string(out), "wazero") {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestTheCommandLinksNATSsClientOnly(t *testing.T) {
	out := linkedBy(t, "./cmd/mayfly")
	if strings.Contains(out, "nats-server") || !strings.Contains(out, "nats-io/nats.go") {
		t.Error(out)
	}
}

func TestTheLibraryLinksNoServer(t *testing.T) {
	out := linkedBy(t, ".")
	for _, unwanted := range []string{"modelcontextprotocol", "prometheus", "nats-io", "internal/front/"} {
		if strings.Contains(out, unwanted) {
			t.Errorf("a program that imports the library links %s", unwanted)
		}
	}
}
