//go:build data

package mayfly_test

import (
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestDataTools(t *testing.T) {
	toolCases(t, startForTools(t, testenv.NoDocker), "frames.py", mayfly.EngineAuto)
}
