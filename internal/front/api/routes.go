package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
	"github.com/mayfly-sandbox/mayfly/internal/wire"
)

// A route is both served and documented from this one description.
type route struct {
	method, path string
	handle       func(*exchange) error
	open         bool                      // it needs no key
	guest        string                    // the user of a request with no key
	refuse       func(*exchange, *problem) // nil is the shape of our own API

	// A route with no name follows someone else's protocol, and is not in the document.
	name, summary string
	query         []string // keys of queryParameters
	takes, gives  any      // a value of the body's type, or a mediaType
	status        int      // 0 is 200
	streams       bool
}

// A mediaType stands for a body that is not JSON.
type mediaType string

const anyBytes mediaType = "application/octet-stream"

func (s *server) routes() []route {
	user := []string{"user"}
	return []route{
		{method: "POST", path: "/v1/run", handle: s.run, name: "run", takes: wire.Request{}, gives: mayfly.Result{}, streams: true,
			summary: "Run code in a new sandbox. Whatever the code does, the status is 200"},
		{method: "POST", path: "/v1/explain", handle: s.explain, name: "explain", takes: wire.Request{}, gives: mayfly.Explanation{},
			summary: "Say whether code would run, and where, without running it"},
		{method: "GET", path: "/v1/engines", handle: s.engines, name: "listEngines", gives: engineList{},
			summary: "List the available engines, with their modules and the limits"},

		{method: "POST", path: "/v1/files", handle: s.upload, name: "uploadFile", query: []string{"name", "user"}, takes: anyBytes,
			gives: uploads.Upload{}, status: http.StatusCreated, summary: "Store the body, or a form's part named file, for runs to use by its id"},
		{method: "GET", path: "/v1/files", handle: s.listFiles, name: "listFiles", query: user, gives: fileList{},
			summary: "List the user's files, oldest first"},
		{method: "GET", path: "/v1/files/{id}", handle: s.getFile, name: "getFile", query: user, gives: uploads.Upload{},
			summary: "Get a file's name, size and expiry"},
		{method: "GET", path: "/v1/files/{id}/content", handle: s.download, name: "downloadFile", query: user, gives: anyBytes,
			summary: "Download a file"},
		{method: "GET", path: "/v1/files/{id}/describe", handle: s.describeFile, name: "describeFile", query: []string{"user", "options"},
			gives: mayfly.Description{}, summary: "Say what is in a CSV file"},
		{method: "DELETE", path: "/v1/files/{id}", handle: s.deleteFile, name: "deleteFile", query: user, status: http.StatusNoContent,
			summary: "Delete a file"},

		{method: "GET", path: "/v1/notebooks", handle: forOwner(s.listNotebooks), name: "listNotebooks", query: user, gives: notebookList{},
			summary: "List the user's notebooks"},
		{method: "GET", path: "/v1/notebooks/{name}", handle: forOwner(s.getNotebook), name: "getNotebook", query: user, gives: mayfly.Notebook{},
			summary: "Get a notebook's steps, variables and files"},
		{method: "POST", path: "/v1/notebooks/{name}/rollback", handle: forOwner(s.rollBackNotebook), name: "rollBackNotebook",
			query: []string{"before", "user"}, status: http.StatusNoContent, summary: "Go back to before a step, and forget it and later ones"},
		{method: "DELETE", path: "/v1/notebooks/{name}", handle: forOwner(s.deleteNotebook), name: "deleteNotebook", query: user,
			status: http.StatusNoContent, summary: "Delete a notebook"},

		{method: "GET", path: "/healthz", handle: s.alive, open: true, name: "health", gives: health{}, summary: "Say that the process is alive"},
		{method: "GET", path: "/readyz", handle: s.ready, open: true, name: "readiness", gives: health{}, summary: "Say whether runs can be taken"},
		{method: "GET", path: "/metrics", handle: s.metrics, name: "metrics", gives: mediaType("text/plain"), summary: "Get the metrics, for Prometheus"},
		{method: "GET", path: "/openapi.json", handle: s.describeAPI, open: true},

		{method: "POST", path: "/mcp", handle: s.serveMCP},

		{method: "POST", path: "/run_code", handle: s.fusionRun, guest: s.Config.Serve.SandboxFusionUser, refuse: fusionRefuse},
		{method: "GET", path: "/v1/ping", handle: says("pong"), open: true},

		{method: "POST", path: "/v1/sandbox/run", handle: s.difyRun, refuse: difyRefuse},
		{method: "GET", path: "/v1/sandbox/dependencies", handle: s.difyDependencies, refuse: difyRefuse},
		{method: "GET", path: "/health", handle: says("ok"), open: true},
	}
}

func says(text string) func(*exchange) error {
	return func(x *exchange) error { return x.reply(http.StatusOK, text) }
}

// register also answers wrong paths and methods, which the mux would do in plain text.
func (s *server) register() {
	methods := map[string][]string{}
	for _, r := range s.routes() {
		s.mux.Handle(r.method+" "+r.path, s.handler(r))
		methods[r.path] = append(methods[r.path], r.method)
	}
	for path, allowed := range methods {
		if slices.Contains(allowed, "GET") {
			allowed = append(allowed, "HEAD")
		}
		s.mux.Handle(path, s.handler(route{path: path, open: true, handle: func(x *exchange) error {
			x.Header().Set("Allow", strings.Join(allowed, ", "))
			return refusal(http.StatusMethodNotAllowed, "%s takes %s", path, strings.Join(allowed, ", "))
		}}))
	}
	s.mux.Handle("/", s.handler(route{open: true, handle: func(x *exchange) error {
		return refusal(http.StatusNotFound, "there is no route %.100q: see /openapi.json", x.request.URL.Path)
	}}))
}
