// Package api is mayfly's own HTTP API: runs, files, notebooks and probes, and the OpenAPI document that describes
// them.
package api

import (
	"net/http"
	"slices"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
	"github.com/mayfly-sandbox/mayfly/internal/wire"
)

// Options are what the routes need besides their site.
type Options struct {
	Version string       // for the OpenAPI document
	Metrics http.Handler // nil if there is no /metrics
}

// An operation is both served and documented from this one description, so that the two cannot drift apart.
type operation struct {
	id        string
	summary   string
	method    string
	path      string
	handle    func(*web.Exchange) error
	scope     string // what a key needs for it
	open      bool   // it needs no key
	continues bool   // see [web.Route]

	query      []parameter
	takes      any  // a value of the body's type, a mediaType, or nil if there is no body
	gives      any  // the same, for the reply
	status     int  // of success; 0 is 200
	waits      bool // the reply can also be that the run waits
	mayBeEmpty bool // the reply can also be 204
	streams    bool // the reply can also be server-sent events
}

// A mediaType stands for a body that is not JSON.
type mediaType string

const anyBytes mediaType = "application/octet-stream"

// Routes returns the routes of the API.
func Routes(options Options) []web.Route {
	all := operations(options)
	routes := []web.Route{
		{Method: "GET", Path: "/openapi.json", Handle: serveDocument(all, options.Version), Open: true},
	}
	for _, o := range all {
		routes = append(routes, web.Route{
			Method:    o.method,
			Path:      o.path,
			Handle:    o.handle,
			Scope:     o.scope,
			Open:      o.open,
			Continues: o.continues,
		})
	}
	return routes
}

func operations(options Options) []operation {
	all := slices.Concat(
		runOperations(newToolRuns()), recordOperations, fileOperations, notebookOperations, probeOperations,
	)
	if options.Metrics == nil {
		return all
	}
	return append(all, operation{
		id:      "metrics",
		summary: "Get the metrics, for Prometheus",
		method:  "GET",
		path:    "/metrics",
		handle:  serveMetrics(options.Metrics),
		scope:   mayfly.ScopeMetrics,
		gives:   mediaType("text/plain"),
	})
}

func runOperations(runs *toolRuns) []operation {
	return []operation{
		{
			id:      "run",
			summary: "Run code in a new sandbox. Whatever the code does, the status is 200",
			method:  "POST",
			path:    "/v1/run",
			handle:  runs.run,
			scope:   mayfly.ScopeRun,
			takes:   wire.Request{},
			gives:   mayfly.Result{},
			streams: true,
			waits:   true,
		},
		{
			id:         "resume",
			summary:    "Answer a run's calls, and get its next calls or its result. It is safe to repeat",
			method:     "POST",
			path:       "/v1/runs/{id}/resume",
			handle:     runs.resume,
			scope:      mayfly.ScopeRun,
			continues:  true,
			takes:      wire.Resumption{},
			gives:      mayfly.Result{},
			waits:      true,
			mayBeEmpty: true,
		},
		{
			id:        "endRun",
			summary:   "End a run that has waited for tools",
			method:    "DELETE",
			path:      "/v1/runs/{id}",
			handle:    runs.delete,
			scope:     mayfly.ScopeRun,
			continues: true,
			status:    http.StatusNoContent,
		},
		{
			id:      "stubs",
			summary: "Write tools as Python signatures and docstrings, for a model's prompt",
			method:  "POST",
			path:    "/v1/stubs",
			handle:  writeStubs,
			scope:   mayfly.ScopeRun,
			takes:   wire.ToolList{},
			gives:   stubs{},
		},
		{
			id:      "explain",
			summary: "Say whether code would run, and where, without running it",
			method:  "POST",
			path:    "/v1/explain",
			handle:  explain,
			scope:   mayfly.ScopeRun,
			takes:   wire.Request{},
			gives:   mayfly.Explanation{},
		},
		{
			id:      "listEngines",
			summary: "List the available engines, with their modules and the limits",
			method:  "GET",
			path:    "/v1/engines",
			handle:  listEngines,
			scope:   mayfly.ScopeRun,
			gives:   engineList{},
		},
	}
}

var fileOperations = []operation{
	{
		id:      "uploadFile",
		summary: "Store the body, or a form's part named file, for runs to use by its id",
		method:  "POST",
		path:    "/v1/files",
		handle:  forUser(uploadFile),
		scope:   mayfly.ScopeRun,
		query:   []parameter{nameParameter, userParameter},
		takes:   anyBytes,
		gives:   mayfly.Upload{},
		status:  http.StatusCreated,
	},
	{
		id:      "listFiles",
		summary: "List the user's files, oldest first",
		method:  "GET",
		path:    "/v1/files",
		handle:  forUser(listFiles),
		scope:   mayfly.ScopeRun,
		query:   []parameter{userParameter},
		gives:   fileList{},
	},
	{
		id:      "getFile",
		summary: "Get a file's name, size and expiry",
		method:  "GET",
		path:    "/v1/files/{id}",
		handle:  forUser(getFile),
		scope:   mayfly.ScopeRun,
		query:   []parameter{userParameter},
		gives:   mayfly.Upload{},
	},
	{
		id:      "downloadFile",
		summary: "Download a file",
		method:  "GET",
		path:    "/v1/files/{id}/content",
		handle:  forUser(downloadFile),
		scope:   mayfly.ScopeRun,
		query:   []parameter{userParameter},
		gives:   anyBytes,
	},
	{
		id:      "describeFile",
		summary: "Say what is in a CSV, .xlsx, Parquet or JSON file",
		method:  "GET",
		path:    "/v1/files/{id}/describe",
		handle:  forUser(describeFile),
		scope:   mayfly.ScopeRun,
		query:   []parameter{userParameter, sheetParameter, optionsParameter},
		gives:   mayfly.Description{},
	},
	{
		id:      "deleteFile",
		summary: "Delete a file",
		method:  "DELETE",
		path:    "/v1/files/{id}",
		handle:  forUser(deleteFile),
		scope:   mayfly.ScopeRun,
		query:   []parameter{userParameter},
		status:  http.StatusNoContent,
	},
}

var notebookOperations = []operation{
	{
		id:      "listNotebooks",
		summary: "List the user's notebooks",
		method:  "GET",
		path:    "/v1/notebooks",
		handle:  forUser(listNotebooks),
		scope:   mayfly.ScopeRun,
		query:   []parameter{userParameter},
		gives:   notebookList{},
	},
	{
		id:      "getNotebook",
		summary: "Get a notebook's steps, variables and files",
		method:  "GET",
		path:    "/v1/notebooks/{name}",
		handle:  forUser(getNotebook),
		scope:   mayfly.ScopeRun,
		query:   []parameter{userParameter},
		gives:   mayfly.Notebook{},
	},
	{
		id:      "rollBackNotebook",
		summary: "Go back to before a step, and forget it and later ones",
		method:  "POST",
		path:    "/v1/notebooks/{name}/rollback",
		handle:  forUser(rollBackNotebook),
		scope:   mayfly.ScopeRun,
		query:   []parameter{beforeParameter, userParameter},
		status:  http.StatusNoContent,
	},
	{
		id:      "deleteNotebook",
		summary: "Delete a notebook",
		method:  "DELETE",
		path:    "/v1/notebooks/{name}",
		handle:  forUser(deleteNotebook),
		scope:   mayfly.ScopeRun,
		query:   []parameter{userParameter},
		status:  http.StatusNoContent,
	},
}

var probeOperations = []operation{
	{
		id:      "health",
		summary: "Say that the process is alive",
		method:  "GET",
		path:    "/healthz",
		handle:  alive,
		open:    true,
		gives:   health{},
	},
	{
		id:      "readiness",
		summary: "Say whether runs can be taken",
		method:  "GET",
		path:    "/readyz",
		handle:  ready,
		open:    true,
		gives:   health{},
	},
}

// forUser gives a handler the user whose files or notebooks the request means.
func forUser(handle func(x *web.Exchange, user string) error) func(*web.Exchange) error {
	return func(x *web.Exchange) error {
		user, err := x.QueryUser()
		if err != nil {
			return err
		}
		return handle(x, user)
	}
}
