package e2b

import (
	"cmp"
	"encoding/binary"
	"errors"
	"net/http"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

var (
	// errGone is what E2B's proxy says of a sandbox that has ended. The SDKs look for the status and for these words.
	errGone = web.Refusal(http.StatusBadGateway, "the sandbox was not found")

	errNoSandbox = web.Refusal(http.StatusNotFound, "the sandbox was not found")
)

func notOffered(status int, what string) error {
	return web.Refusal(status, "mayfly does not offer %s: see docs/e2b.md", what)
}

// routesNotOffered are the rest of E2B_API_URL. Left to the server's 404, they would pass for a sandbox that has gone.
func routesNotOffered() []web.Route {
	paths := map[string]string{
		"/sandboxes/{id}/pause":            "pausing (an idle sandbox holds no memory, so give it a long timeout)",
		"/sandboxes/{id}/resume":           "pausing",
		"/sandboxes/{id}/paused-retention": "pausing",
		"/sandboxes/{id}/fork":             "forks",
		"/sandboxes/{id}/snapshots":        "snapshots",
		"/sandboxes/{id}/network":          "a network",
		"/sandboxes/{id}/metrics":          "a sandbox's metrics",
		"/sandboxes/{id}/logs":             "a sandbox's logs",
	}
	collections := map[string]string{
		"/snapshots":    "snapshots",
		"/secrets":      "secrets",
		"/volumes":      "volumes",
		"/templates":    "templates",
		"/v2/templates": "templates",
		"/v3/templates": "templates",
	}
	for path, what := range collections {
		paths[path] = what
		paths[path+"/{rest...}"] = what
	}

	var routes []web.Route
	for path, what := range paths {
		handle := func(*web.Exchange) error { return notOffered(http.StatusNotImplemented, what) }
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			routes = append(routes, withKey(method, path, handle))
		}
	}
	return routes
}

func callProcess(*web.Exchange, *sandbox) error {
	return notOffered(http.StatusNotImplemented, "shell commands, git or terminals (run Python with run_code instead)")
}

// fileProblem gives the errors of files the statuses that the SDKs tell apart.
func fileProblem(err error) error {
	switch {
	case errors.Is(err, mayfly.ErrNoFile):
		return web.Refusal(http.StatusNotFound, "%v", err)
	case errors.Is(err, mayfly.ErrFileExists):
		return web.Refusal(http.StatusConflict, "%v", err)
	}
	return err
}

// refuse ignores a reply that fails, since there is no one left to tell.
func refuse(x *web.Exchange, problem *web.Problem) {
	_ = x.Reply(problem.Status, map[string]any{"code": problem.Status, "message": problem.Message})
}

// connectCodes are the Connect protocol's names for the statuses.
var connectCodes = map[int]string{
	http.StatusBadRequest:            "invalid_argument",
	http.StatusUnauthorized:          "unauthenticated",
	http.StatusForbidden:             "permission_denied",
	http.StatusNotFound:              "not_found",
	http.StatusRequestTimeout:        "deadline_exceeded",
	http.StatusConflict:              "already_exists",
	http.StatusRequestEntityTooLarge: "invalid_argument",
	http.StatusTooManyRequests:       "resource_exhausted",
	http.StatusNotImplemented:        "unimplemented",
	http.StatusBadGateway:            "unavailable",
	http.StatusServiceUnavailable:    "unavailable",
}

// refuseCall is refuse for a procedure. One that streams must get status 200, and the error as its last message.
func refuseCall(x *web.Exchange, problem *web.Problem) {
	failure := map[string]string{"code": cmp.Or(connectCodes[problem.Status], "internal"), "message": problem.Message}
	const streamType = "application/connect+json"
	if !strings.HasPrefix(x.Request.Header.Get("Content-Type"), streamType) {
		_ = x.Reply(problem.Status, failure)
		return
	}

	const endOfStream = 2
	message, _ := web.Encode(map[string]any{"error": failure}) // strings always have a JSON form
	envelope := binary.BigEndian.AppendUint32([]byte{endOfStream}, uint32(len(message)))
	x.Header().Set("Content-Type", streamType)
	_, _ = x.Write(append(envelope, message...))
}
