package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/front/admission"
	"github.com/mayfly-sandbox/mayfly/internal/state/notebook"
	"github.com/mayfly-sandbox/mayfly/internal/state/uploads"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A problem is why a request got no result.
type problem struct {
	Type    string `json:"type" doc:"A name for the status, such as InvalidRequest"`
	Message string `json:"message" doc:"The cause, and what to do next"`

	status     int
	retryAfter int // seconds
}

// A failure is the body of every error of our own API.
type failure struct {
	Error problem `json:"error"`
}

// problemTypes has every status of a problem. Clients retry 429 and 503, so those are
// only for a request that has had no effect.
var problemTypes = map[int]string{
	http.StatusBadRequest:            "InvalidRequest",
	http.StatusUnauthorized:          "Unauthorized",
	http.StatusForbidden:             "Forbidden",
	http.StatusNotFound:              "NotFound",
	http.StatusMethodNotAllowed:      "MethodNotAllowed",
	http.StatusRequestTimeout:        "TooSlow",
	http.StatusConflict:              "QuotaExceeded",
	http.StatusRequestEntityTooLarge: "TooLarge",
	http.StatusTooManyRequests:       "RateLimited",
	http.StatusInternalServerError:   "HostFault",
	http.StatusServiceUnavailable:    "Unavailable",
}

var errDraining = refusal(http.StatusServiceUnavailable, "the server is shutting down")

func refusal(status int, format string, args ...any) *problem {
	return &problem{Type: problemTypes[status], Message: fmt.Sprintf(format, args...), status: status}
}

func (p *problem) Error() string { return p.Message }

func (p *problem) overload() bool {
	return p.status == http.StatusTooManyRequests || p.status == http.StatusServiceUnavailable
}

// problem keeps the cause of a fault for the log: it may name things of the host.
func (x *exchange) problem(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	switch {
	case errors.Is(err, uploads.ErrNotFound), errors.Is(err, mayfly.ErrNoNotebook):
		return refusal(http.StatusNotFound, "%v", err)
	case errors.Is(err, mayfly.ErrInvalidRequest), errors.Is(err, uploads.ErrName):
		return refusal(http.StatusBadRequest, "%v", err)
	case errors.Is(err, uploads.ErrTooLarge):
		return refusal(http.StatusRequestEntityTooLarge, "%v", err)
	case errors.Is(err, uploads.ErrQuota):
		return refusal(http.StatusConflict, "%v", err)
	case errors.Is(err, admission.ErrBusy):
		return refusal(http.StatusServiceUnavailable, "%v", err)
	case errors.Is(err, store.ErrMidway):
		slog.ErrorContext(x.ctx, "a request was not confirmed", "route", x.request.Pattern, "user", x.key.User, "cause", err)
		return refusal(http.StatusInternalServerError, "the server's store went away during the request, which may have had its effect: look before sending it again")
	case errors.Is(err, store.ErrAway):
		return storeIsAway(err)
	case errors.Is(err, notebook.ErrOvertaken):
		return refusal(http.StatusInternalServerError, "%v", notebook.ErrOvertaken)
	case errors.Is(err, context.Canceled), errors.Is(err, mayfly.ErrClosed):
		return refusal(http.StatusInternalServerError, "the request was cut off, since its client left or the server shut down")
	}
	slog.ErrorContext(x.ctx, "a request failed", "route", x.request.Pattern, "user", x.key.User, "cause", err)
	if errors.Is(err, store.ErrFull) {
		return refusal(http.StatusInternalServerError, "%v, so the server cannot keep what is asked of it until its operator makes room", store.ErrFull)
	}
	return refusal(http.StatusInternalServerError, "the server failed, and its log says why")
}

func (x *exchange) refuse(r route, p *problem) {
	if p.overload() {
		x.Header().Set("Retry-After", strconv.Itoa(max(1, p.retryAfter)))
	} else if p.status == http.StatusUnauthorized {
		x.Header().Set("WWW-Authenticate", "Bearer")
	}
	if r.refuse != nil {
		r.refuse(x, p)
		return
	}
	_ = x.reply(p.status, failure{*p}) // there is no one left to tell
}
