package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A Problem is why a request got no result, in words that its client may see.
type Problem struct {
	Type    string `json:"type" doc:"A name for the status, such as InvalidRequest"`
	Message string `json:"message" doc:"The cause, and what to do next"`
	Status  int    `json:"-"`

	retryAfter int // in seconds
}

// A Failure is the body of every error of mayfly's own API.
type Failure struct {
	Error Problem `json:"error"`
}

// ProblemTypes names every status that a problem can have.
var ProblemTypes = map[int]string{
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

// Retryable reports whether clients send a request again when it gets the status. Such a status is therefore only
// for a request that has had no effect.
func Retryable(status int) bool {
	return status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
}

// Refusal returns a problem with one of the statuses in [ProblemTypes].
func Refusal(status int, format string, args ...any) *Problem {
	return &Problem{Type: ProblemTypes[status], Message: fmt.Sprintf(format, args...), Status: status}
}

func (p *Problem) Error() string { return p.Message }

var (
	errDraining = Refusal(http.StatusServiceUnavailable, "the server is shutting down")

	errUnconfirmed = Refusal(http.StatusInternalServerError,
		"the server's store went away during the request, which may have had its effect: look before sending it again")

	errCutOff = Refusal(http.StatusInternalServerError,
		"the request was cut off, since its client left or the server shut down")

	errStoreFull = Refusal(http.StatusInternalServerError,
		"%v, so the server cannot keep what is asked of it until its operator makes room", store.ErrFull)

	errHostFault = Refusal(http.StatusInternalServerError, "the server failed, and its log says why")
)

// Problem says what the client is told of an error. The cause of a fault goes only to the log, because it may name
// things of the host.
func (x *Exchange) Problem(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	switch {
	case errors.Is(err, mayfly.ErrNoUpload), errors.Is(err, mayfly.ErrNoNotebook), errors.Is(err, mayfly.ErrNoKernel):
		return Refusal(http.StatusNotFound, "%v", err)
	case errors.Is(err, mayfly.ErrInvalidRequest):
		return Refusal(http.StatusBadRequest, "%v", err)
	case errors.Is(err, mayfly.ErrTooLarge):
		return Refusal(http.StatusRequestEntityTooLarge, "%v", err)
	case errors.Is(err, mayfly.ErrQuota), errors.Is(err, mayfly.ErrTooManyKernels):
		return Refusal(http.StatusConflict, "%v", err)
	case errors.Is(err, mayfly.ErrBusy):
		return Refusal(http.StatusServiceUnavailable, "%v", err)
	case errors.Is(err, store.ErrMidway):
		x.logFault("a request was not confirmed", err)
		return errUnconfirmed
	case errors.Is(err, store.ErrAway):
		return x.Site.storeIsAway(err)
	case errors.Is(err, mayfly.ErrOvertaken):
		return Refusal(http.StatusInternalServerError, "%v", mayfly.ErrOvertaken)
	case errors.Is(err, context.Canceled), errors.Is(err, mayfly.ErrClosed):
		return errCutOff
	}

	x.logFault("a request failed", err)
	if errors.Is(err, store.ErrFull) {
		return errStoreFull
	}
	return errHostFault
}

func (x *Exchange) logFault(message string, cause error) {
	x.Site.Logger.ErrorContext(x.ctx, message, "route", x.Request.Pattern, "user", x.Key.User, "cause", cause)
}

func (s *Site) storeIsAway(cause error) *Problem {
	if !errors.Is(cause, context.Canceled) {
		s.outageLog.Do(func() {
			s.Logger.Error("the store cannot be read", "cause", cause)
		})
	}
	return Refusal(http.StatusServiceUnavailable, "the server cannot read its store")
}

func (x *Exchange) refuse(route Route, problem *Problem) {
	if Retryable(problem.Status) {
		x.Header().Set("Retry-After", strconv.Itoa(max(1, problem.retryAfter)))
	}
	if problem.Status == http.StatusUnauthorized {
		x.Header().Set("WWW-Authenticate", "Bearer")
	}
	if route.Refuse != nil {
		route.Refuse(x, problem)
		return
	}
	_ = x.Reply(problem.Status, Failure{Error: *problem}) // if this fails, there is no one left to tell
}
