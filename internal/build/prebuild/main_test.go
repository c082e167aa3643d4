package main

import (
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestItBuildsOnlyWhatTheConfiguredFolderLacks(t *testing.T) {
	built := testenv.Runtime()
	t.Setenv("PATH", "") // so that any attempt to build fails at once

	t.Setenv("MAYFLY_RUNTIME_DIR", built)
	if err := build(); err != nil {
		t.Errorf("with the runtime there: %v", err)
	}
	t.Setenv("MAYFLY_RUNTIME_DIR", t.TempDir())
	if err := build(); err == nil || !strings.Contains(err.Error(), "takes apt-get") {
		t.Errorf("with an empty folder: %v", err)
	}
}
