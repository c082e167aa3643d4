package policy

import (
	"strings"
	"testing"
)

// No known text grows again once it has been cleaned, so this test gives appendPieces a
// text that has not been.
func TestAPieceThatOutgrowsTheLimitIsRemoved(t *testing.T) {
	cleaner := new(lineCleaner)
	piece := strings.Repeat("KEY=x ", maxLine/2/6)
	if grown := len(cleaner.applyRules(piece, false)); grown <= maxLine {
		t.Fatalf("the piece grows only to %d bytes", grown)
	}

	if got := string(cleaner.appendPieces(nil, piece, "\n")); got != redacted+"\n" {
		t.Errorf("got %d bytes: %.60q", len(got), got)
	}
}
