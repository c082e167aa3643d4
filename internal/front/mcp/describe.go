package mcp

import (
	"context"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
)

func (s *Session) describeFile(ctx context.Context, given arguments) (*sdk.CallToolResult, error) {
	var name text
	var options keywords
	err := given.decode(field{name: "file", into: &name, required: true}, field{name: "options", into: &options})
	if err != nil {
		return nil, err
	}

	description, err := admission.Do(ctx, s.Lanes, s.claim(), func(slot mayfly.Slot) (*mayfly.Description, error) {
		return s.describe(ctx, string(name), mayfly.DescribeRequest{User: s.User, Options: options, Slot: slot})
	})
	if err != nil {
		return nil, err
	}
	result := textResult(shorten(description.String(), int(s.Config.MCP.ReplyBytes)))
	result.StructuredContent = description
	return result, nil
}

// describe completes the request with the named file, and makes it.
func (s *Session) describe(
	ctx context.Context, name string, request mayfly.DescribeRequest,
) (*mayfly.Description, error) {
	entries, err := s.Files.list(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return e.is(name) })
	if i < 0 {
		return nil, noSuchFile(name, entries)
	}
	file, release, err := s.Files.open(entries[i])
	if err != nil {
		return nil, err
	}
	defer release()
	request.File = file
	return s.Sandbox.Describe(ctx, request)
}
