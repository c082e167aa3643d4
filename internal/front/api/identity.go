package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/mayfly-sandbox/mayfly/internal/state/keys"
	"github.com/mayfly-sandbox/mayfly/internal/state/names"
)

const (
	localUser = "local"
	// keylessFor is how long it is taken for granted that there are still no keys.
	keylessFor = 100 * time.Millisecond
)

// identify finds out who is asking. A key is looked up every time, so that revoking
// one holds as soon as the store shows it.
func (s *server) identify(x *exchange, r route) error {
	ctx := x.ctx
	if r.open {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, probeTime)
		defer cancel()
	}
	needed, err := s.needsKeys(ctx)
	switch secret := secretOf(x.request); {
	case r.open && (needed || err != nil):
		return nil // a probe gets its answer with the store away too
	case err != nil:
		return storeIsAway(err)
	case !needed:
		x.key, x.anyUser = keys.Key{User: localUser, Metrics: true}, true
		if !s.Config.Serve.AllowPublicWithoutKeys && !isLoopback(x.request.Host) {
			return refusal(http.StatusForbidden, "this server has no keys, so it answers only as localhost, not as %.100q", x.request.Host)
		}
		return checkOrigin(x.request)
	case secret == "" && r.guest != "":
		x.key = keys.Key{User: r.guest}
		return checkOrigin(x.request)
	case secret == "":
		return refusal(http.StatusUnauthorized, `this server needs a key: send "Authorization: Bearer KEY"`)
	default:
		key, err := keys.Find(x.ctx, s.Store, secret)
		if err != nil {
			return storeIsAway(err)
		} else if key == nil {
			return refusal(http.StatusUnauthorized, "the key is unknown, or has been revoked")
		}
		x.key = *key
		return nil
	}
}

// awayLog keeps an outage from being logged once for each request.
var awayLog = rate.Sometimes{Interval: time.Second}

func storeIsAway(cause error) *problem {
	if !errors.Is(cause, context.Canceled) {
		awayLog.Do(func() { slog.Error("the store cannot be read", "cause", cause) })
	}
	return refusal(http.StatusServiceUnavailable, "the server cannot read its store")
}

// needsKeys never goes back to false: removing keys must not open a running server.
func (s *server) needsKeys(ctx context.Context) (bool, error) {
	if s.keyed.Load() || s.public && !s.Config.Serve.AllowPublicWithoutKeys {
		return true, nil
	} else if last := s.keyless.Load(); last != nil && time.Since(*last) < keylessFor {
		return false, nil
	}
	now := time.Now()
	all, err := keys.List(ctx, s.Store)
	if len(all) > 0 {
		s.keyed.Store(true)
	} else if err == nil {
		s.keyless.Store(&now)
	}
	return len(all) > 0, err
}

func secretOf(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return r.Header.Get("X-Api-Key")
}

// checkOrigin stops a web page from using its visitor's place on the network.
func checkOrigin(r *http.Request) error {
	origin := r.Header.Get("Origin")
	if page, err := url.Parse(origin); origin == "" || err == nil && page.Host == r.Host && isLoopback(page.Host) {
		return nil
	}
	return refusal(http.StatusForbidden, "a request with no key may not come from the web page at %.100q", origin)
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// user returns who a request is for, given the end user that it names, if any. The
// name always goes beneath the key's user, so no two names ever mean the same user.
func (x *exchange) user(named string) (user string, err error) {
	switch {
	case x.anyUser || named == "":
		user = cmp.Or(named, x.key.User)
	case x.key.EndUsers:
		user = x.key.User + "/" + named
	case named == x.key.User:
		user = named
	default:
		return "", refusal(http.StatusForbidden, `this key may not name end users: leave "user" out, or use a key made with --end-users`)
	}
	if err := names.Check("a user", user); err != nil {
		return "", refusal(http.StatusBadRequest, "%v", err)
	}
	return user, nil
}

// account is whose quota, and whose share of the queue, a user draws on.
func (x *exchange) account(user string) string {
	if x.anyUser {
		user, _, _ = strings.Cut(user, "/")
		return user
	}
	return x.key.User
}
