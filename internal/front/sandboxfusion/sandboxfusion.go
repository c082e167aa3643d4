// Package sandboxfusion answers the Python route of SandboxFusion, which trainers such as verl call.
package sandboxfusion

import (
	"net/http"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/dropin"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// Routes returns the routes. SandboxFusion's clients send no key, so the settings can name a user for them.
func Routes(config mayfly.ServeConfig) []web.Route {
	return []web.Route{
		{
			Method:      "POST",
			Path:        "/run_code",
			Scope:       mayfly.ScopeRun,
			Handle:      runCode,
			KeylessUser: config.SandboxFusionUser,
			Refuse:      refuse,
		},
		{Method: "GET", Path: "/v1/ping", Handle: web.Says("pong"), Open: true},
	}
}

func runCode(x *web.Exchange) error {
	arrived := time.Now()
	body, err := x.JSONBody()
	if err != nil {
		return err
	}
	var asked runRequest
	if err := dropin.Decode(body, &asked); err != nil {
		return err
	}
	request, err := asked.translate()
	if err != nil {
		return err
	}
	request.User = x.Key.User

	result, err := x.RunBefore(arrived.Add(asked.longestWait()), request)
	if err != nil {
		return err
	}
	reply := replyFor(result)
	reply.Files = fetch(asked.FetchFiles, request.Files, result.Files)
	return x.Reply(http.StatusOK, reply)
}

// refuse ignores the errors of its replies, since there is no one left to tell.
func refuse(x *web.Exchange, problem *web.Problem) {
	switch {
	case web.Retryable(problem.Status):
		// 504 is the only status that verl retries.
		_ = x.Reply(http.StatusGatewayTimeout, web.Failure{Error: *problem})
	case problem.Status == http.StatusInternalServerError:
		_ = x.Reply(http.StatusOK, runReply{
			Status:    "SandboxError",
			Message:   problem.Message,
			RunResult: commandResult{Status: "Error"},
			Files:     map[string][]byte{},
		})
	default:
		_ = x.Reply(problem.Status, web.Failure{Error: *problem})
	}
}
