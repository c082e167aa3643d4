package mcp

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const sessionHeader = "Mcp-Session-Id"

// Routes returns the route of MCP's streamable HTTP. It keeps nothing between requests, so that any server of a
// cluster can take any request.
func Routes(version string) []web.Route {
	handle := func(x *web.Exchange) error {
		return serveHTTP(x, version)
	}
	return []web.Route{{Method: "POST", Path: "/mcp", Scope: mayfly.ScopeRun, Handle: handle}}
}

func serveHTTP(x *web.Exchange, version string) error {
	user, err := x.QueryUser()
	if err != nil {
		return err
	}
	body, err := x.JSONBody()
	if err != nil {
		return err
	}
	// A batch would count as one request against the key's limits.
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		return web.Refusal(http.StatusBadRequest, "a batch of messages is not taken: send each in a request of its own")
	}

	session := &Session{
		Config:    x.Config(),
		Sandbox:   x.Site.Sandbox,
		Queue:     x.Site.Queue,
		Files:     uploads{state: x.Site.State, account: x.Account(user), user: user},
		Version:   version,
		Account:   x.Account(user),
		User:      user,
		Tenant:    x.Key.ID,
		Notebook:  x.Request.URL.Query().Get("notebook"),
		log:       x.Log,
		key:       x.Key,
		problemOf: x.Problem,
		host:      rememberHost(x, body),
	}
	server := session.newServer(x.Context())
	handler := sdk.NewStreamableHTTPHandler(
		func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{
			Stateless:    true,
			JSONResponse: true,

			// Package web has checked the request's origin and its size.
			DisableLocalhostProtection: true,
			MaxRequestBodyBytes:        -1,
		},
	)

	request := x.Request.WithContext(x.Context())
	request.Body = io.NopCloser(bytes.NewReader(body))
	handler.ServeHTTP(x, request)
	return nil
}

// rememberHost returns the name of the client's host, if it is one that needs its replies in another form.
//
// Older versions of the protocol give the name only when a client initializes. Since the server keeps nothing, such a
// host is then given a session ID with its name in it, which it sends with every later request. The ID grants nothing.
func rememberHost(x *web.Exchange, body []byte) string {
	if id := x.Request.Header.Get(sessionHeader); id != "" {
		host, _, _ := strings.Cut(id, ".")
		return host
	}

	// This spares most requests being decoded twice.
	if !bytes.Contains(body, []byte(`"clientInfo"`)) {
		return ""
	}
	var message struct {
		Method string `json:"method"`
		Params struct {
			ClientInfo struct {
				Name string `json:"name"`
			} `json:"clientInfo"`
		} `json:"params"`
	}
	if err := json.Unmarshal(body, &message); err != nil || message.Method != "initialize" {
		return ""
	}
	host := knownHost(message.Params.ClientInfo.Name)
	if host != "" {
		x.Header().Set(sessionHeader, host+"."+rand.Text())
	}
	return host
}
