// Package dify answers the routes of dify-sandbox, to which Dify sends its code nodes and template nodes.
package dify

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/dropin"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// Routes returns the routes.
func Routes() []web.Route {
	return []web.Route{
		{Method: "POST", Path: "/v1/sandbox/run", Scope: mayfly.ScopeRun, Handle: run, Refuse: refuse},
		{
			Method: "GET",
			Path:   "/v1/sandbox/dependencies",
			Scope:  mayfly.ScopeRun,
			Handle: listDependencies,
			Refuse: refuse,
		},
		{Method: "GET", Path: "/health", Handle: web.Says("ok"), Open: true},
	}
}

// An envelope is around every reply. Its code is 0, or else the status negated.
type envelope struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data"`
}

func reply(x *web.Exchange, data any) error {
	return x.Reply(http.StatusOK, envelope{Message: "success", Data: data})
}

func refuse(x *web.Exchange, problem *web.Problem) {
	status := problem.Status
	if web.Retryable(status) {
		status = http.StatusServiceUnavailable // the only status that Dify takes for overload
	}
	_ = x.Reply(status, envelope{Code: -status, Message: problem.Message}) // there is no one left to tell
}

func run(x *web.Exchange) error {
	asked, err := decodeRequest(x)
	if err != nil {
		return err
	}
	request, err := asked.translate()
	if err != nil {
		return err
	}
	request.User = x.Key.User
	request.Code, err = withoutUnusedClients(request.Code, func(code string) ([]string, error) {
		explanation, err := x.Explain(mayfly.Request{Code: code, Script: true, User: request.User})
		if err != nil {
			return nil, err
		}
		return explanation.Imports, nil
	})
	if err != nil {
		return err
	}

	result, err := x.Run(request)
	if err != nil {
		return err
	}
	return reply(x, outputOf(result))
}

type output struct {
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Error    string `json:"error"` // Dify fails the node unless this is empty
	ExitCode int    `json:"exit_code"`
}

func outputOf(result *mayfly.Result) output {
	out := output{Stdout: result.Stdout, Stderr: dropin.Stderr(result), ExitCode: dropin.ExitCode(result)}
	detail := ""
	switch {
	case result.Status == mayfly.StatusTimeout:
		out.ExitCode = -1
		detail = "error: timeout\n"
	case out.ExitCode == 0 && slices.Contains(result.Truncated, "stdout"):
		// Dify reads a node's result from stdout, and would take what is left for the whole.
		out.ExitCode = -1
		detail = "error: the output is over its limit (limits.output)\n"
	}
	if out.ExitCode != 0 {
		out.Error = fmt.Sprintf("process exited with code %d\n%s%s", out.ExitCode, detail, out.Stderr)
	}
	return out
}

type dependency struct {
	Name    string `json:"name"`
	Version string `json:"version"` // always empty, since an engine tells no versions
}

func listDependencies(x *web.Exchange) error {
	if err := checkLanguage(x.Request.URL.Query().Get("language")); err != nil {
		return err
	}
	var names []string
	for _, engine := range x.Site.Engines(x.Context()) {
		names = append(names, engine.Packages...)
	}
	slices.Sort(names)

	dependencies := []dependency{}
	for _, name := range slices.Compact(names) {
		dependencies = append(dependencies, dependency{Name: name})
	}
	return reply(x, map[string]any{"dependencies": dependencies})
}
