package jupyter

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

// forBrowsers gives routes what they all share: their scope, Jupyter's ways to send a key and to be refused, the check
// of Origin, and an answer to the question that a browser asks before it lets a page of another origin call them.
func forBrowsers(routes []web.Route) []web.Route {
	var all []web.Route
	hasPreflight := map[string]bool{}
	for _, route := range routes {
		route.Scope = mayfly.ScopeRun
		route.Token = true
		route.Refuse = refuse
		route.Handle = checkingOrigin(route.Handle)
		all = append(all, route)

		if !hasPreflight[route.Path] {
			hasPreflight[route.Path] = true
			asked := checkingOrigin(preflight)
			all = append(all, web.Route{Method: "OPTIONS", Path: route.Path, Open: true, Handle: asked, Refuse: refuse})
		}
	}
	return all
}

// checkingOrigin refuses web pages other than those in kernels.origins. A browser lets any page open a websocket.
// Some programs send the server's own address as their origin.
func checkingOrigin(handle func(*web.Exchange) error) func(*web.Exchange) error {
	return func(x *web.Exchange) error {
		origin := x.Request.Header.Get("Origin")
		page, err := url.Parse(origin)
		own := err == nil && strings.EqualFold(page.Host, x.Request.Host)
		if origin != "" && !own && !allowOrigin(x) {
			const format = "a request may not come from the web page at %.100q: add that to kernels.origins"
			return web.Refusal(http.StatusForbidden, format, origin)
		}
		return handle(x)
	}
}

// allowOrigin lets the page read the reply if its origin is in kernels.origins, and reports whether it is.
func allowOrigin(x *web.Exchange) bool {
	origin := x.Request.Header.Get("Origin")
	x.Header().Set("Vary", "Origin")
	if !slices.Contains(x.Site.Config.Kernels.Origins, origin) {
		return false
	}
	x.Header().Set("Access-Control-Allow-Origin", origin)
	x.Header().Set("Access-Control-Expose-Headers", web.IDHeader)
	return true
}

func preflight(x *web.Exchange) error {
	x.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	x.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Cache-Control, Pragma, X-XSRFToken")
	x.WriteHeader(http.StatusNoContent)
	return nil
}
