package e2b

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/relay"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

type execution struct {
	Code      *string           `json:"code"`
	ContextID string            `json:"context_id"`
	Language  string            `json:"language"`
	EnvVars   map[string]string `json:"env_vars"`
}

func (e execution) check() error {
	if e.Code == nil {
		return web.Refusal(http.StatusBadRequest, `"code" is missing`)
	}
	return checkLanguage(e.Language)
}

func execute(x *web.Exchange, s *sandbox) error {
	var asked execution
	if err := decodeBody(x, &asked); err != nil {
		return err
	}
	if err := asked.check(); err != nil {
		return err
	}
	kernel, err := s.findContext(x, cmp.Or(asked.ContextID, s.DefaultContext))
	if err != nil {
		return err
	}
	cell, err := x.Site.Sandbox.BeginCell(x.Context(), kernel.ID, true)
	if err != nil {
		return ifNoKernel(err, errNoContext)
	}
	defer s.cleanUpIfGone(x)
	defer cell.End()

	out := newStream(x, cell.Kernel.Count)
	defer out.close()
	result, err := runCell(x, cell, s.request(asked, cell.Kernel), out)
	if err != nil {
		return reportFailure(x, s, out, cmp.Or(context.Cause(cell.Context()), err))
	}
	reportResult(out, result)
	return nil
}

func (s *sandbox) request(asked execution, kernel mayfly.Kernel) mayfly.Request {
	env := map[string]string{}
	maps.Copy(env, s.Env)
	maps.Copy(env, asked.EnvVars)
	return mayfly.Request{
		Code:      *asked.Code,
		User:      kernel.User,
		Notebook:  kernel.Notebook,
		Memory:    s.Memory,
		Bundles:   true,
		DataForms: true,
		Workspace: mayfly.Workspace{
			Env:         env,
			Folder:      kernel.Metadata[folderName],
			Home:        true,
			SharedFiles: s.kernel.Notebook,
		},
	}
}

// runCell returns once all of the run's output has been sent.
func runCell(x *web.Exchange, cell *mayfly.Cell, request mayfly.Request, out *stream) (*mayfly.Result, error) {
	events := relay.New(func(event mayfly.Event) {
		switch event.Kind {
		case mayfly.EventStdout, mayfly.EventStderr:
			out.sendText(string(event.Kind), event.Text)
		case mayfly.EventDisplay:
			out.sendResult(resultOf(event.Display.Bundle), false)
		}
	})
	defer events.Close()
	request.Stream = events.Add
	return x.RunWithin(cell.Context(), request)
}

func reportResult(out *stream, result *mayfly.Result) {
	if result.Value != nil {
		out.sendResult(mainResultOf(result.Value), true)
	}
	for _, loss := range lossesOf(result) {
		out.sendText("stderr", "mayfly: "+loss+"\n")
	}
	if failure := result.Error; failure != nil {
		out.sendError(failure.Type, failure.Message, failure.Traceback)
	}
	out.send(line{"type": "end_of_execution"})
}

// lossesOf says what the protocol has no field for. It leaves out variables that were left behind, since a program
// may take any stderr for a failure, and the NameError of a later cell gives their reason.
func lossesOf(result *mayfly.Result) []string {
	var losses []string
	if len(result.Truncated) > 0 {
		losses = append(losses, "a limit of the server's cut off some of: "+strings.Join(result.Truncated, ", "))
	}
	if result.Notebook == nil {
		return losses
	}
	if result.Notebook.Step == 0 && len(result.Files) > 0 {
		losses = append(losses, "the code did not reach its end, so none of the files that it wrote were kept")
	}
	for _, left := range result.Notebook.LeftBehind {
		if slices.ContainsFunc(result.Files, func(file mayfly.ResultFile) bool { return file.Name == left.Name }) {
			losses = append(losses, fmt.Sprintf("the file %q was not kept: %s", left.Name, left.Reason))
		}
	}
	return losses
}

// reportFailure is for a run that has no result. If the reply has begun, it ends that with an error of the code's
// kind, since the SDKs would take a stream that merely ends for a success.
func reportFailure(x *web.Exchange, s *sandbox, out *stream, cause error) error {
	switch {
	case errors.Is(cause, mayfly.ErrRestarted):
		out.sendError("ContextRestarted", "the context was restarted", "")
		return nil
	case errors.Is(cause, mayfly.ErrInterrupted):
		out.sendError("KeyboardInterrupt", "the context was interrupted", "")
		return nil
	case errors.Is(cause, mayfly.ErrNoKernel):
		_, err := findSandbox(x, s.kernel.ID, errGone)
		cause = cmp.Or[error](err, errNoContext)
	}

	if !out.closeUnlessBegun() {
		problem := x.Problem(cause)
		out.sendError(cmp.Or(problem.Type, "SandboxEnded"), problem.Message, "")
	}
	return cause
}
