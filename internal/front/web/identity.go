package web

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

const (
	// KeyCheckInterval is how long a server with no keys takes it for granted that there are still none.
	KeyCheckInterval = 100 * time.Millisecond

	// probeTimeout is how long a probe waits for the store. Other requests wait out a failover.
	probeTimeout = 2 * time.Second
)

var errUnknownKey = Refusal(http.StatusUnauthorized, "the key is unknown, or has been revoked")

// identify finds out who is asking, and sets the exchange's key. A key is looked up every time, so that revoking
// one holds as soon as the store shows it.
func (s *Site) identify(x *Exchange, route Route) error {
	if route.Open {
		return s.identifyProbe(x)
	}
	needed, err := s.needsKeys(x.ctx)
	if err != nil {
		return s.storeIsAway(err)
	}
	if !needed {
		if err := s.identifyLocal(x); err != nil {
			return err
		}
	}
	if route.Identify != nil {
		x.Key, err = route.Identify(x)
		return err
	}
	if !needed {
		return nil
	}

	secret := secretOf(x.Request)
	if secret == "" && route.Token {
		secret = tokenOf(x.Request)
	}
	if secret == "" && route.KeylessUser != "" {
		x.Key = mayfly.Key{User: route.KeylessUser}
		return checkOrigin(x.Request)
	}
	if secret == "" {
		return Refusal(http.StatusUnauthorized, `this server needs a key: send "Authorization: Bearer KEY"`)
	}

	key, err := s.State.FindKey(x.ctx, secret)
	if err != nil {
		return s.keyProblem(err)
	}
	x.Key = key
	return nil
}

// keyProblem says what a client is told when its key was not found.
func (s *Site) keyProblem(err error) *Problem {
	switch {
	case errors.Is(err, mayfly.ErrKeyExpired):
		return errExpiredKey
	case errors.Is(err, mayfly.ErrNoKey):
		return errUnknownKey
	}
	return s.storeIsAway(err)
}

// KeyByID returns a key that is in force, or a problem. The empty ID is that of a request to a server with no keys,
// and holds only while there are still none.
func (s *Site) KeyByID(ctx context.Context, id string) (mayfly.Key, error) {
	needed, err := s.needsKeys(ctx)
	if err != nil {
		return mayfly.Key{}, s.storeIsAway(err)
	}
	if !needed && id == "" {
		return mayfly.Key{User: mayfly.LocalUser}, nil
	}
	key, err := s.State.KeyByID(ctx, id)
	if err != nil {
		return mayfly.Key{}, s.keyProblem(err)
	}
	return key, nil
}

// identifyProbe lets anyone in, even with the store away, unless the server is known to have no keys.
func (s *Site) identifyProbe(x *Exchange) error {
	ctx, cancel := context.WithTimeout(x.ctx, probeTimeout)
	defer cancel()
	if needed, err := s.needsKeys(ctx); err == nil && !needed {
		return s.identifyLocal(x)
	}
	return nil
}

// identifyLocal is for a server with no keys. It checks the Host header, because a web page can point a name of its
// own at 127.0.0.1.
func (s *Site) identifyLocal(x *Exchange) error {
	x.Key = mayfly.Key{User: mayfly.LocalUser, Metrics: true}
	x.anyUser = true
	if !s.Config.Serve.AllowPublicWithoutKeys && !isLoopback(x.Request.Host) {
		const format = "this server has no keys, so it answers only as localhost, not as %.100q"
		return Refusal(http.StatusForbidden, format, x.Request.Host)
	}
	return checkOrigin(x.Request)
}

// needsKeys never goes back to false, because removing the keys must not open a running server to all.
func (s *Site) needsKeys(ctx context.Context) (bool, error) {
	mayGoWithout := s.Loopback || s.Config.Serve.AllowPublicWithoutKeys
	if !mayGoWithout || s.hasKeys.Load() {
		return true, nil
	}
	if last := s.noKeysAt.Load(); last != nil && time.Since(*last) < KeyCheckInterval {
		return false, nil
	}

	now := time.Now()
	keys, err := s.State.Keys(ctx)
	if err != nil {
		return false, err
	}
	if len(keys) > 0 {
		s.hasKeys.Store(true)
		return true, nil
	}
	s.noKeysAt.Store(&now)
	return false, nil
}

func secretOf(request *http.Request) string {
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return request.Header.Get("X-Api-Key")
}

func tokenOf(request *http.Request) string {
	scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "token") {
		return strings.TrimSpace(secret)
	}
	// No key has a space, so one in the query is a plus sign that the client did not escape.
	return strings.ReplaceAll(request.URL.Query().Get("token"), " ", "+")
}

// checkOrigin stops a web page from using its visitor's place on the network.
func checkOrigin(request *http.Request) error {
	origin := request.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	page, err := url.Parse(origin)
	if err == nil && page.Host == request.Host && isLoopback(page.Host) {
		return nil
	}
	return Refusal(http.StatusForbidden, "a request with no key may not come from the web page at %.100q", origin)
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// User returns who a request is for, given the end user that it names, if any. The name always goes beneath the
// key's user, so that no two names ever mean the same user.
func (x *Exchange) User(named string) (string, error) {
	var user string
	switch {
	case x.anyUser || named == "":
		user = cmp.Or(named, x.Key.User)
	case x.Key.EndUsers:
		user = x.Key.User + "/" + named
	case named == x.Key.User:
		user = named
	default:
		return "", Refusal(http.StatusForbidden,
			`this key may not name end users: leave "user" out, or use a key made with --end-users`)
	}
	if err := mayfly.CheckUser(user); err != nil {
		return "", Refusal(http.StatusBadRequest, "%v", err)
	}
	x.Log.setCaller(user, x.Key.ID)
	return user, nil
}

// MayBeAnyUser reports whether the server has no keys, so that a request is for whichever user it names.
func (x *Exchange) MayBeAnyUser() bool { return x.anyUser }

// QueryUser is [Exchange.User] for the name in the query. A query that cannot be read is refused, because skipping a
// part of it could turn an end user into the key's own.
func (x *Exchange) QueryUser() (string, error) {
	query, err := url.ParseQuery(x.Request.URL.RawQuery)
	if err != nil {
		return "", Refusal(http.StatusBadRequest, "the query is broken: %v", err)
	}
	for name, values := range query {
		if len(values) > 1 {
			return "", Refusal(http.StatusBadRequest, "the query has %.40q more than once", name)
		}
	}
	return x.User(query.Get("user"))
}

// Account returns whose quota, and whose share of the queue, a user draws on.
func (x *Exchange) Account(user string) string {
	if !x.anyUser {
		return x.Key.User
	}
	account, _, _ := strings.Cut(user, "/")
	return account
}
