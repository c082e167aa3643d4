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

// notebookFiles returns the files that carry over from earlier calls.
func (s *Session) notebookFiles(ctx context.Context) ([]entry, error) {
	if s.Notebook == "" {
		return nil, nil
	}
	notebook, err := s.Sandbox.InspectNotebook(ctx, s.User, s.Notebook)
	if errors.Is(err, mayfly.ErrNoNotebook) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var files []entry
	for _, item := range notebook.Contents {
		if item.Kind == "input" || item.Kind == "output" {
			files = append(files, entry{name: item.Name, size: item.Bytes})
		}
	}
	return files, nil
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
