package web

import (
	"net/http"
	"time"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

var errExpiredKey = Refusal(http.StatusUnauthorized, "the key has expired")

// checkScope refuses a key that lacks the route's scope. No key has the empty one, so a route that names none is shut.
func checkScope(key mayfly.Key, scope string) error {
	if key.Allows(scope) {
		return nil
	}
	if scope == mayfly.ScopeMetrics {
		const message = "the metrics count every user's runs: they need a key made with --metrics or --scope metrics"
		return Refusal(http.StatusForbidden, message)
	}
	return Refusal(http.StatusForbidden, "this route needs the scope %q, which this key was made without", scope)
}

// Config returns the server's settings, with the limits lowered to those of the request's key.
func (x *Exchange) Config() mayfly.Config {
	config := x.Site.Config
	config.Limits.Timeout = settings.Lowered(config.Limits.Timeout, x.Key.Timeout)
	config.Limits.Memory = settings.Lowered(config.Limits.Memory, x.Key.Memory)
	return config
}

// atExpiry has end called when the request's key expires, unless stop is called first. It is for what a client can
// keep open for as long as it likes. It reads nothing from the store, so an outage does not lengthen a key's life.
func (x *Exchange) atExpiry(end func()) (stop func()) {
	if x.Key.Expires.IsZero() {
		return func() {}
	}
	timer := time.AfterFunc(time.Until(x.Key.Expires), end)
	return func() { timer.Stop() }
}
