package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
)

func (s *Session) resetNotebook(ctx context.Context, _ arguments) (*sdk.CallToolResult, error) {
	err := s.Sandbox.DeleteNotebook(ctx, s.User, s.Notebook)
	if err != nil && !errors.Is(err, mayfly.ErrNoNotebook) {
		return nil, err
	}
	return textResult("Nothing is left of earlier calls."), nil
}

// leftBehind tells the model what its later calls will not find. The step is nil if there is no notebook.
func leftBehind(step *mayfly.NotebookStep) string {
	if step == nil {
		return ""
	}
	if step.Step == 0 {
		return "Nothing of this call was kept for later ones.\n"
	}
	var lines strings.Builder
	for _, left := range step.LeftBehind {
		fmt.Fprintf(&lines, "%s will not be there in later calls: %s.\n", left.Name, left.Reason)
	}
	return lines.String()
}
