package api

import (
	"bytes"
	"io"
	"net/http"

	"github.com/mayfly-sandbox/mayfly/internal/front/mcp"
)

func (s *server) newMCP() http.Handler {
	return mcp.Handler(mcp.Options{Config: s.Config, Sandbox: s.Sandbox, Lanes: s.Lanes, Version: s.Version, Files: mcp.Uploads{Intake: s.intake}})
}

func (s *server) serveMCP(x *exchange) error {
	user, err := x.owner()
	if err != nil {
		return err
	}
	body, err := x.jsonBody()
	if err != nil {
		return err
	} else if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) { // it would count as one against the key's limits
		return refusal(http.StatusBadRequest, "a batch of messages is not taken: send each in a request of its own")
	}
	caller := mcp.Caller{Account: x.account(user), User: user, Notebook: x.request.URL.Query().Get("notebook"), Explain: func(err error) error { return x.problem(err) }}
	request := x.request.WithContext(mcp.WithCaller(x.ctx, caller))
	request.Body = io.NopCloser(bytes.NewReader(body))
	s.mcp.ServeHTTP(x, request)
	return nil
}
