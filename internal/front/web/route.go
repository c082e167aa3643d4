package web

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mayfly-sandbox/mayfly"
)

// A Route is a method and a path, and what answers them.
type Route struct {
	Method string
	Path   string // a pattern of [http.ServeMux]

	// Handle answers a request that has been let in. If it returns an error before it has begun its reply, the
	// client is sent the error as a [Problem].
	Handle func(*Exchange) error

	// Scope is what a key must have to be let in, such as [mayfly.ScopeRun]. Every route that is not open names one.
	Scope string

	// Open routes need no key, and are answered while the server drains. They are for probes.
	Open bool

	// KeylessUser, if set, is the user of a request that has no key, on a server that has keys.
	KeylessUser string

	// Stops marks a route that ends work. Its key's limit of requests at once does not hold for it, since that work may
	// be what fills the limit.
	Stops bool

	// Continues marks a route that goes on with a run which counts among its key's requests at once already. It is
	// answered while the server drains.
	Continues bool

	// Token also takes the key in the ways that Jupyter's clients send it: "Authorization: token KEY" and "?token=KEY".
	Token bool

	// Identify, if set, takes the place of looking up the request's API key, for a protocol with tokens of its own. It
	// returns the key on whose behalf the request is made, such as from [Site.KeyByID].
	Identify func(*Exchange) (mayfly.Key, error)

	// Refuse, if set, sends a problem in the form of another service's protocol.
	Refuse func(*Exchange, *Problem)
}

// Says returns a handler that always replies with the text, as a JSON string.
func Says(text string) func(*Exchange) error {
	return func(x *Exchange) error {
		return x.Reply(http.StatusOK, text)
	}
}

// Handler serves the routes. It also answers wrong paths and methods in JSON, which the mux would do in plain text.
func (s *Site) Handler(routes []Route) http.Handler {
	mux := http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range routes {
		mux.Handle(route.Method+" "+route.Path, s.handlerFor(route))
		methods[route.Path] = append(methods[route.Path], route.Method)
	}
	for path, allowed := range methods {
		mux.Handle(path, s.handlerFor(wrongMethod(path, allowed)))
	}
	mux.Handle("/", s.handlerFor(Route{Open: true, Handle: wrongPath}))

	// The exchange is made before the mux looks at the request, since the mux answers an untidy path by itself.
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		x := s.newExchange(w, request)
		mux.ServeHTTP(x, request)
		x.finish()
	})
}

func wrongMethod(path string, allowed []string) Route {
	if slices.Contains(allowed, http.MethodGet) {
		allowed = append(allowed, http.MethodHead)
	}
	list := strings.Join(allowed, ", ")
	refuse := func(x *Exchange) error {
		x.Header().Set("Allow", list)
		return Refusal(http.StatusMethodNotAllowed, "%s takes %s", path, list)
	}
	return Route{Path: path, Open: true, Handle: refuse}
}

func wrongPath(x *Exchange) error {
	return Refusal(http.StatusNotFound, "there is no route %.100q: see /openapi.json", x.Request.URL.Path)
}

func (s *Site) handlerFor(route Route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		x := w.(*Exchange)
		x.route = route
		x.Log.source = append(x.Log.source, slog.String("route", request.Pattern))
		s.answer(x, route)
	})
}

func (s *Site) answer(x *Exchange, route Route) {
	defer x.releaseBody()
	err := Recovering(func() error {
		return s.dispatch(x, route)
	})
	if err != nil && !x.Replied() {
		x.refuse(route, x.Problem(err))
	}
	s.meters.answered(x.Context(), route.Path, x.status)
}

// dispatch calls the route's handler, unless the request may not be made now, or not by this client.
func (s *Site) dispatch(x *Exchange, route Route) error {
	err := s.identify(x, route)
	x.Log.setCaller(x.Key.User, x.Key.ID)
	if err != nil {
		return err
	}
	if route.Open {
		return route.Handle(x)
	}
	if err := checkScope(x.Key, route.Scope); err != nil {
		return err
	}
	release, err := s.admitTo(route, x.Key)
	if err != nil {
		return err
	}
	x.leaveAllowance = sync.OnceFunc(release)
	defer func() { x.leaveAllowance() }() // the handler may have passed it on
	return route.Handle(x)
}

func (s *Site) admitTo(route Route, key mayfly.Key) (release func(), err error) {
	if !route.Continues {
		return s.admit(key, route.Stops)
	}
	key.Concurrency = 0
	return s.allowances.take(key)
}

func (s *Site) admit(key mayfly.Key, stops bool) (release func(), err error) {
	if s.draining.Err() != nil {
		return nil, errDraining
	}
	if stops {
		key.Concurrency = 0
	}
	return s.allowances.take(key)
}
