package wasm

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
)

func TestARuntimeWithoutTheLibrariesKeepsItsSnapshot(t *testing.T) {
	engine, err := shared.Preload(t.Context(), "charts")
	check(t, err)
	if start := engine.(preloaded).start; start != shared.snapshot {
		t.Error("the base runtime was given a second snapshot")
	}
	check(t, engine.Close())
	if got := value(t, shared, engines.Job{Code: "6 * 7"}); got != "42" {
		t.Errorf("after the preload was closed, the engine gives %s", got)
	}
}

func TestAnUnknownPreloadIsRefused(t *testing.T) {
	_, err := shared.Preload(t.Context(), "entry")
	if err == nil || !strings.Contains(err.Error(), "choose charts") {
		t.Errorf("the error is %v", err)
	}
}
