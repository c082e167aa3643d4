package mcp

import (
	"context"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
)

func (s *Session) describeFile(ctx context.Context, given arguments) (*sdk.CallToolResult, error) {
	var name, sheet text
	var options keywords
	err := given.decode(
		field{name: "file", into: &name, required: true},
		field{name: "sheet", into: &sheet},
		field{name: "options", into: &options})
	if err != nil {
		return nil, err
	}

	description, err := mayfly.WithSlot(ctx, s.Queue, s.claim(), func(slot mayfly.Slot) (*mayfly.Description, error) {
		file, release, err := s.openToDescribe(ctx, string(name))
		if err != nil {
			return nil, err
		}
		defer release()
		return s.Sandbox.Describe(ctx, mayfly.DescribeRequest{
			File:     file,
			User:     s.User,
			Tenant:   s.Tenant,
			Notebook: s.Notebook,
			Options:  options,
			Sheet:    string(sheet),
			Slot:     slot,

			MaxTimeout: s.key.Timeout,
			MaxMemory:  s.key.Memory,
		})
	})
	if err != nil {
		return nil, err
	}
	result := textResult(shorten(description.String(), int(s.Config.MCP.ReplyBytes)))
	result.StructuredContent = description
	return result, nil
}

// openToDescribe returns the file that the next call's code would open by the name. Failing that, it returns the
// latest result that an earlier call wrote under it.
func (s *Session) openToDescribe(ctx context.Context, name string) (file mayfly.File, release func(), err error) {
	given, err := s.Files.list(ctx)
	if err != nil {
		return mayfly.File{}, nil, err
	}
	hasName := func(e entry) bool { return e.is(name) }
	if i := slices.IndexFunc(given, hasName); i >= 0 {
		return s.openInput(given[i])
	}

	carried, err := s.notebookFiles(ctx)
	if err != nil {
		return mayfly.File{}, nil, err
	}
	if i := slices.IndexFunc(carried, hasName); i >= 0 {
		return mayfly.File{Name: carried[i].name}, func() {}, nil
	}

	wasWrittenAs := func(e entry) bool { return composed(e.writtenAs) == cleanName(name) }
	if i := slices.IndexFunc(given, wasWrittenAs); i >= 0 {
		return s.openInput(given[i])
	}
	return mayfly.File{}, nil, noSuchFile(name, given, carried)
}
