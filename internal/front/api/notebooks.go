package api

import (
	"net/http"
	"strconv"

	"github.com/mayfly-sandbox/mayfly"
)

type notebookList struct {
	Notebooks []mayfly.Notebook `json:"notebooks"`
}

// forOwner answers with what do returns, or with no content if that is nil.
func forOwner(do func(x *exchange, user, notebook string) (any, error)) func(*exchange) error {
	return func(x *exchange) error {
		user, err := x.owner()
		if err != nil {
			return err
		}
		reply, err := do(x, user, x.request.PathValue("name"))
		if err == nil && reply == nil {
			x.WriteHeader(http.StatusNoContent)
		} else if err == nil {
			err = x.reply(http.StatusOK, reply)
		}
		return err
	}
}

func (s *server) listNotebooks(x *exchange, user, _ string) (any, error) {
	all, err := s.Sandbox.Notebooks(x.ctx, user)
	return notebookList{all}, err
}

func (s *server) getNotebook(x *exchange, user, name string) (any, error) {
	return s.Sandbox.InspectNotebook(x.ctx, user, name)
}

func (s *server) deleteNotebook(x *exchange, user, name string) (any, error) {
	return nil, s.Sandbox.DeleteNotebook(x.ctx, user, name)
}

func (s *server) rollBackNotebook(x *exchange, user, name string) (any, error) {
	step, err := strconv.Atoi(x.request.URL.Query().Get("before"))
	if err != nil {
		return nil, refusal(http.StatusBadRequest, "say which step to go back before, as in ?before=3")
	}
	return nil, s.Sandbox.RollBackNotebook(x.ctx, user, name, step)
}
