package api

import (
	"net/http"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

type stubs struct {
	Text string `json:"text" doc:"Python signatures and docstrings, for a model's prompt"`
}

// writeStubs takes a worker, since large schemas are real work.
func writeStubs(x *web.Exchange) error {
	body, err := x.JSONBody()
	if err != nil {
		return err
	}
	tools, err := mayfly.DecodeTools(body)
	if err != nil {
		return err
	}
	text, err := mayfly.WithSlot(x.Context(), x.Site.Queue, x.Claim(x.Key.User), func(mayfly.Slot) (string, error) {
		if err := mayfly.CheckTools(tools...); err != nil {
			return "", err
		}
		return mayfly.Stubs(tools...), nil
	})
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, stubs{Text: text})
}
