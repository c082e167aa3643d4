package api

import (
	"net/http"
	"strconv"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

type notebookList struct {
	Notebooks []mayfly.Notebook `json:"notebooks"`
}

func listNotebooks(x *web.Exchange, user string) error {
	notebooks, err := x.Site.Sandbox.Notebooks(x.Context(), user)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, notebookList{Notebooks: notebooks})
}

func getNotebook(x *web.Exchange, user string) error {
	notebook, err := x.Site.Sandbox.InspectNotebook(x.Context(), user, x.Request.PathValue("name"))
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, notebook)
}

func rollBackNotebook(x *web.Exchange, user string) error {
	step, err := strconv.Atoi(x.Request.URL.Query().Get("before"))
	if err != nil {
		return web.Refusal(http.StatusBadRequest, "say which step to go back before, as in ?before=3")
	}
	if err := x.Site.Sandbox.RollBackNotebook(x.Context(), user, x.Request.PathValue("name"), step); err != nil {
		return err
	}
	x.WriteHeader(http.StatusNoContent)
	return nil
}

func deleteNotebook(x *web.Exchange, user string) error {
	if err := x.Site.Sandbox.DeleteNotebook(x.Context(), user, x.Request.PathValue("name")); err != nil {
		return err
	}
	x.WriteHeader(http.StatusNoContent)
	return nil
}
