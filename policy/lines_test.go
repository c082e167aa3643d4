package policy

import (
	"strings"
	"testing"
)

// No known text grows again once it has been cleaned, so this hands pieces one that has not been.
func TestAPieceThatOutgrowsTheLimitIsRemoved(t *testing.T) {
	l := &lines{secrets: newSecrets(nil)}
	piece := strings.Repeat("KEY=x ", maxLine/2/6)
	if grown := len(l.settle(piece, false)); grown <= maxLine {
		t.Fatalf("the piece grows only to %d bytes", grown)
	}
	if got := string(l.pieces(nil, piece, "\n")); got != redacted+"\n" {
		t.Errorf("got %d bytes: %.60q", len(got), got)
	}
}
