package upstream

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

const versionHeader = "Mcp-Protocol-Version"

var errOtherOrigin = errors.New("it sent mayfly to another address, which may not have its headers: " +
	`put that address in "url"`)

// A roundTripper makes the requests of one connection.
type roundTripper struct {
	server *server
	// version is the protocol's, once it is agreed. The SDK cannot tell it to a connection that has been wrapped.
	version atomic.Pointer[string]
}

func (t *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	home := t.server.url
	if request.URL.Scheme != home.Scheme || request.URL.Host != home.Host {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, errOtherOrigin
	}
	request = request.Clone(request.Context())
	for name, value := range t.server.headers {
		request.Header.Set(name, value)
	}
	if version := t.version.Load(); version != nil && request.Header.Get(versionHeader) == "" {
		request.Header.Set(versionHeader, *version)
	}

	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if x := exchangeOf(request.Context()); x != nil {
		x.status.Store(int32(response.StatusCode))
	}
	// The SDK limits each event of a stream, but no other body.
	isStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	if !isStream || response.StatusCode != http.StatusOK {
		response.Body = &limitedBody{ReadCloser: response.Body, bytesLeft: t.server.options.MessageBytes}
	}
	return response, nil
}

type limitedBody struct {
	io.ReadCloser
	bytesLeft int64
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.bytesLeft -= int64(n)
	if b.bytesLeft < 0 {
		return 0, errTooLarge
	}
	return n, err
}
