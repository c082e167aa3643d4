package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
)

func (t tools) aboutCarrying(caller Caller) string {
	if caller.Notebook == "" {
		return "No variable or import carries over from one call to the next, so send a whole program each time."
	}
	carried := "Variables that are data (numbers, text, containers, dates, arrays, data frames, fitted models), imports and files"
	if t.Config.Notebooks.Definitions {
		carried = "Functions and classes and their instances, " + strings.ToLower(carried[:1]) + carried[1:]
	}
	return carried + " carry over from one call to the next, as in a notebook. Open files, connections, generators, figures, " +
		"random seeds and changes to modules do not, and a reply names what was left behind. reset_notebook starts afresh."
}

func (t tools) resetNotebook(ctx context.Context, _ *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
	caller := ctx.Value(callerKey{}).(Caller)
	if err := t.Sandbox.DeleteNotebook(ctx, caller.User, caller.Notebook); err != nil && !errors.Is(err, mayfly.ErrNoNotebook) {
		return nil, nil, caller.explain(err)
	}
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "Nothing is left of earlier calls."}}}, nil, nil
}

func leftBehind(step *mayfly.NotebookStep) string {
	if step == nil {
		return ""
	} else if step.Step == 0 {
		return "Nothing of this call was kept for later ones.\n"
	}
	var text strings.Builder
	for _, left := range step.LeftBehind {
		fmt.Fprintf(&text, "%s will not be there in later calls: %s.\n", left.Name, left.Reason)
	}
	return text.String()
}
