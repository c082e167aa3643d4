// Package e2b stands in for E2B's code interpreter, so that its SDKs work unchanged. docs/e2b.md says what differs.
//
// What E2B calls a sandbox is here a [mayfly.Kernel] whose notebook holds only files. Each of its contexts is a child
// kernel, whose notebook holds variables and shares those files. Nothing is kept in the process, so any server on the
// store can answer any request.
package e2b

import (
	"encoding/json"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// Routes returns the routes of both E2B_API_URL and E2B_SANDBOX_URL.
func Routes() []web.Route {
	return slices.Concat(
		[]web.Route{
			withKey("POST", "/v2/sandboxes", createSandbox),
			withKey("POST", "/sandboxes", createSandbox),
			withKey("GET", "/v2/sandboxes", listSandboxes),
			withKey("GET", "/sandboxes", listSandboxes),
			withKey("GET", "/sandboxes/{id}", owned(describeSandbox)),
			withKey("DELETE", "/sandboxes/{id}", owned(killSandbox)),
			withKey("POST", "/v2/sandboxes/{id}/connect", owned(connect)),
			withKey("POST", "/sandboxes/{id}/connect", owned(connect)),
			withKey("POST", "/sandboxes/{id}/timeout", owned(setTimeout)),

			withToken("POST", "/execute", execute),
			withToken("POST", "/contexts", createContext),
			withToken("GET", "/contexts", listContexts),
			withToken("DELETE", "/contexts/{id}", removeContext),
			withToken("POST", "/contexts/{id}/restart", restartContext),
			withToken("GET", "/files", readFile),
			withToken("POST", "/files", writeFiles),
			procedures("/filesystem.Filesystem/{method}", callFilesystem),
			procedures("/process.Process/{method}", callProcess),
		},
		routesNotOffered(),
	)
}

// ShareHealth returns another front end's routes, with its /health made to answer E2B's SDKs too. They ask that path
// whether a sandbox is running, and are told apart by the header that names it.
func ShareHealth(routes []web.Route) []web.Route {
	routes = slices.Clone(routes)
	for i, route := range routes {
		if route.Path != "/health" {
			continue
		}
		routes[i].Handle = func(x *web.Exchange) error {
			if x.Request.Header.Get(sandboxHeader) == "" {
				return route.Handle(x)
			}
			if _, err := identify(x); err != nil {
				refuse(x, x.Problem(err))
				return nil
			}
			return replyEmpty(x)
		}
	}
	return routes
}

// withKey returns a route of E2B_API_URL, whose requests have an API key.
func withKey(method, path string, handle func(*web.Exchange) error) web.Route {
	return web.Route{Method: method, Path: path, Scope: mayfly.ScopeRun, Handle: handle, Refuse: refuse}
}

// withToken returns a route of E2B_SANDBOX_URL, whose requests have a sandbox's ID and its token.
func withToken(method, path string, handle handler) web.Route {
	route := withKey(method, path, entered(handle))
	route.Identify = identify
	return route
}

// procedures is withToken for a service of the Connect protocol, which has its own form for errors.
func procedures(path string, handle handler) web.Route {
	route := withToken("POST", path, handle)
	route.Refuse = refuseCall
	return route
}

// A handler answers a request that may use the sandbox.
type handler func(*web.Exchange, *sandbox) error

func replyEmpty(x *web.Exchange) error {
	x.WriteHeader(http.StatusNoContent)
	return nil
}

// decodeBody ignores fields that it does not know, since each release of the SDKs adds some. No body is no fields.
func decodeBody(x *web.Exchange, into any) error {
	body, err := x.JSONBody()
	if err != nil || len(body) == 0 {
		return err
	}
	// The decoder would silently replace the bytes that are not UTF-8.
	if !utf8.Valid(body) {
		return web.Refusal(http.StatusBadRequest, "the body is not UTF-8 text")
	}
	if err := json.Unmarshal(body, into); err != nil {
		return web.Refusal(http.StatusBadRequest, "the body is not the JSON that E2B's SDKs send: %.200v", err)
	}
	return nil
}
