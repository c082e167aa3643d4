package mcp

import (
	"context"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
)

type runArguments struct {
	code    text
	files   nameList
	stdin   text
	timeout milliseconds
}

func decodeRunArguments(given arguments) (runArguments, error) {
	var a runArguments
	err := given.decode(
		field{name: "code", into: &a.code, required: true},
		field{name: "files", into: &a.files},
		field{name: "stdin", into: &a.stdin},
		field{name: "timeout_ms", into: &a.timeout},
	)
	return a, err
}

func (s *Session) runPython(ctx context.Context, given arguments) (*sdk.CallToolResult, error) {
	a, err := decodeRunArguments(given)
	if err != nil {
		return nil, err
	}
	offer, err := s.offer(ctx)
	if err != nil {
		return nil, err
	}
	queued := time.Now()
	return mayfly.WithSlot(ctx, s.Queue, s.claim(), func(slot mayfly.Slot) (*sdk.CallToolResult, error) {
		result, err := s.run(ctx, a, offer.Tools(), slot, queued)
		if err != nil {
			return nil, err
		}
		// Scaling images is work too, so the reply is made before the worker is given up.
		return s.reply(ctx, result), nil
	})
}

func (s *Session) run(
	ctx context.Context, a runArguments, tools []mayfly.Tool, slot mayfly.Slot, queued time.Time,
) (*mayfly.Result, error) {
	entries, err := s.chooseInputs(ctx, string(a.code), a.files)
	if err != nil {
		return nil, err
	}
	request := mayfly.Request{
		Code:     string(a.code),
		Stdin:    string(a.stdin),
		Timeout:  time.Duration(a.timeout),
		User:     s.User,
		Tenant:   s.Tenant,
		Notebook: s.Notebook,
		Tools:    tools,
		Slot:     slot,

		MaxTimeout: s.key.Timeout,
		MaxMemory:  s.key.Memory,
	}
	for _, e := range entries {
		file, release, err := s.openInput(e)
		if err != nil {
			return nil, err
		}
		defer release()
		request.Files = append(request.Files, file)
	}
	return s.log.Run(ctx, s.Sandbox, request, queued)
}
