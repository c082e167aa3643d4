// Package jupyter serves Jupyter's kernel API, so that a client of a Jupyter server can use mayfly in its place.
//
// A kernel is a [mayfly.Kernel]: a record and a notebook in the store. This server holds something for one only while
// it has a websocket or a request, and each cell runs in a new sandbox like any other run.
package jupyter

import (
	"net/http"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/dropin"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	// kind tells these kernels from those of other front ends.
	kind = "jupyter"

	// specName is the name of the one kind of kernel that there is.
	specName = "python3"

	// timeLayout always has the fraction, which Jupyter's gateway client needs.
	timeLayout = "2006-01-02T15:04:05.000000Z"
)

type object = map[string]any

// A server is the state of these routes.
type server struct {
	version string
	hub     *hub
}

// Routes returns the routes. The version is what kernels give as their implementation's.
func Routes(version string) []web.Route {
	s := &server{version: version, hub: newHub()}
	return forBrowsers([]web.Route{
		{Method: "GET", Path: "/api/kernelspecs", Handle: listSpecs},
		{Method: "GET", Path: "/api/kernelspecs/{name}", Handle: getSpec},
		{Method: "GET", Path: "/api/kernels", Handle: s.list},
		{Method: "POST", Path: "/api/kernels", Handle: s.create},
		{Method: "GET", Path: "/api/kernels/{id}", Handle: withKernel(s.get)},
		{Method: "DELETE", Path: "/api/kernels/{id}", Handle: withKernel(s.delete), Stops: true},
		{Method: "POST", Path: "/api/kernels/{id}/interrupt", Handle: withKernel(interrupt), Stops: true},
		{Method: "POST", Path: "/api/kernels/{id}/restart", Handle: withKernel(s.restart), Stops: true},
		{Method: "GET", Path: "/api/kernels/{id}/channels", Handle: withKernel(s.channels)},
	})
}

// refuse sends a problem as a Jupyter server does.
func refuse(x *web.Exchange, problem *web.Problem) {
	allowOrigin(x)
	_ = x.Reply(problem.Status, object{"message": problem.Message, "reason": problem.Type})
}

var spec = object{
	"name":      specName,
	"resources": object{},
	"spec": object{
		"display_name":   "Python 3 (mayfly)",
		"language":       "python",
		"argv":           []string{},
		"env":            object{},
		"interrupt_mode": "message",
		"metadata":       object{"debugger": false},
	},
}

func listSpecs(x *web.Exchange) error {
	return x.Reply(http.StatusOK, object{"default": specName, "kernelspecs": object{specName: spec}})
}

func getSpec(x *web.Exchange) error {
	if err := checkSpec(x.Request.PathValue("name")); err != nil {
		return err
	}
	return x.Reply(http.StatusOK, spec)
}

// checkSpec also takes "python", as Jupyter does.
func checkSpec(name string) error {
	if name == "" || name == specName || name == "python" {
		return nil
	}
	return web.Refusal(http.StatusNotFound, "there is no kernel named %.60q: use %q", name, specName)
}

// A model is a kernel as the REST routes show it.
type model struct {
	ID             string `json:"id"`
	Name           string `json:"name"`
	LastActivity   string `json:"last_activity"`
	ExecutionState string `json:"execution_state"`
	Connections    int    `json:"connections"` // to this server
}

func (s *server) describe(kernel *mayfly.Kernel) model {
	state := "idle"
	if kernel.Busy {
		state = "busy"
	}
	return model{
		ID:             kernel.ID,
		Name:           specName,
		LastActivity:   kernel.Used.UTC().Format(timeLayout),
		ExecutionState: state,
		Connections:    len(s.hub.clients(kernel.ID)),
	}
}

// mayUse reports whether a request for the user may see the kernel. A key with end users also has theirs, because a
// gateway names its end user only when it starts a kernel.
func mayUse(x *web.Exchange, user string, kernel *mayfly.Kernel) bool {
	beneath := x.Key.EndUsers && strings.HasPrefix(kernel.User, user+"/")
	return kernel.Kind == kind && (kernel.User == user || beneath)
}

// withKernel finds the kernel that the path names. Someone else's is not found, like one that was never there.
func withKernel(handle func(*web.Exchange, *mayfly.Kernel) error) func(*web.Exchange) error {
	return func(x *web.Exchange) error {
		user, err := x.QueryUser()
		if err != nil {
			return err
		}
		kernel, err := x.Site.Sandbox.FindKernel(x.Context(), x.Request.PathValue("id"))
		if err != nil {
			return err
		}
		if !mayUse(x, user, kernel) {
			return mayfly.ErrNoKernel
		}
		return handle(x, kernel)
	}
}

func (s *server) list(x *web.Exchange) error {
	user, err := x.QueryUser()
	if err != nil {
		return err
	}
	kernels, err := x.Site.Sandbox.Kernels(x.Context(), user, kind)
	if err != nil {
		return err
	}
	models := []model{}
	for _, kernel := range kernels {
		if mayUse(x, user, &kernel) {
			models = append(models, s.describe(&kernel))
		}
	}
	return x.Reply(http.StatusOK, models)
}

// A startRequest leaves out the path and the rest of the environment, which mean nothing in a sandbox.
type startRequest struct {
	Name string `json:"name"`
	Env  struct {
		User string `json:"KERNEL_USERNAME"`
	} `json:"env"`
}

func (s *server) create(x *web.Exchange) error {
	body, err := x.JSONBody()
	if err != nil {
		return err
	}
	var request startRequest
	if len(body) > 0 {
		if err := dropin.Decode(body, &request); err != nil {
			return err
		}
	}
	if err := checkSpec(request.Name); err != nil {
		return err
	}
	user, err := x.QueryUser()
	if err == nil && user == x.Key.User && x.Key.EndUsers {
		user, err = x.User(request.Env.User)
	}
	if err != nil {
		return err
	}

	wanted := mayfly.Kernel{Kind: kind, User: user, Idle: x.Site.Config.Kernels.IdleTimeout}
	// A kernel that outlived its notebook would lose its variables without a word.
	expiry := x.Site.Config.Notebooks.Expiry
	if expiry > 0 && (wanted.Idle == 0 || wanted.Idle > expiry) {
		wanted.Idle = expiry
	}
	kernel, err := x.Site.Sandbox.CreateKernel(x.Context(), wanted)
	if err != nil {
		return err
	}
	x.Header().Set("Location", "kernels/"+kernel.ID)
	return x.Reply(http.StatusCreated, s.describe(kernel))
}

func (s *server) get(x *web.Exchange, kernel *mayfly.Kernel) error {
	return x.Reply(http.StatusOK, s.describe(kernel))
}

func (s *server) delete(x *web.Exchange, kernel *mayfly.Kernel) error {
	if err := x.Site.Sandbox.DeleteKernel(x.Context(), kernel.ID); err != nil {
		return err
	}
	s.hub.kernelIsGone(kernel.ID)
	x.WriteHeader(http.StatusNoContent)
	return nil
}

func interrupt(x *web.Exchange, kernel *mayfly.Kernel) error {
	if err := x.Site.Sandbox.InterruptKernel(x.Context(), kernel.ID); err != nil {
		return err
	}
	x.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *server) restart(x *web.Exchange, kernel *mayfly.Kernel) error {
	restarted, err := s.restartKernel(x, kernel.ID)
	if err != nil {
		return err
	}
	return x.Reply(http.StatusOK, s.describe(restarted))
}

// restartKernel also keeps the cells that are waiting from running in the new notebook.
func (s *server) restartKernel(x *web.Exchange, id string) (*mayfly.Kernel, error) {
	s.hub.abortWaiting(id)
	return x.Site.Sandbox.RestartKernel(x.Context(), id)
}
