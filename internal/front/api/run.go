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

func run(x *web.Exchange) error {
	request, err := decodeRequest(x)
	if err != nil {
		return err
	}
	if wantsStream(x.Request) {
		return stream(x, request)
	}
	result, err := x.Run(request)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, result)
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
