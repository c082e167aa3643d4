package api

import (
	"net/http"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// decodeRequest reads the body, and settles who the request is for.
func decodeRequest(x *web.Exchange) (mayfly.Request, error) {
	body, err := x.JSONBody()
	if err != nil {
		return mayfly.Request{}, err
	}
	var request mayfly.Request
	if err := request.UnmarshalJSON(body); err != nil {
		return mayfly.Request{}, err
	}
	request.User, err = x.User(request.User)
	return request, err
}

func (all *toolRuns) run(x *web.Exchange) error {
	request, err := decodeRequest(x)
	if err != nil {
		return err
	}
	if wantsStream(x.Request) {
		return all.stream(x, request)
	}
	if len(request.Tools) > 0 {
		return all.runUntilWaiting(x, request)
	}
	result, err := x.Run(request)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, result)
}

// runUntilWaiting replies with the run's first calls, or with its result if it makes none.
func (all *toolRuns) runUntilWaiting(x *web.Exchange, request mayfly.Request) error {
	r, execute, err := all.begin(x, request, nil)
	if err != nil {
		return err
	}
	startRun(execute)
	first, err := r.next(x.Context(), false)
	if err == nil {
		err = first.send(x)
	}
	if err != nil {
		r.cancel(nil) // the client has not got the run's ID, so no one can resume it
	}
	return err
}

func explain(x *web.Exchange) error {
	request, err := decodeRequest(x)
	if err != nil {
		return err
	}
	explanation, err := x.Explain(request)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, explanation)
}
