package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/store"
)

// A Problem is why a request got no result, in words that its client may see.
type Problem struct {
	Type    string `json:"type" doc:"A name for the status, such as InvalidRequest"`
	Message string `json:"message" doc:"The cause, and what to do next"`
	Status  int    `json:"-"`

	retryAfter int    // in seconds
	format     string // of the message, which is all of it that is sure to hold nothing of the client's
	cause      error  // of a fault, for the log alone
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

// Refusal returns a problem with one of the statuses in [ProblemTypes]. The format goes to the log, so it must be a
// constant.
func Refusal(status int, format string, args ...any) *Problem {
	return &Problem{Type: ProblemTypes[status], Message: fmt.Sprintf(format, args...), Status: status, format: format}
}

func (p *Problem) Error() string { return p.Message }

var formatVerb = regexp.MustCompile(`%[.\d\[\]]*[a-z]`)

// reason is the message without what was filled into it. It is empty if that leaves nothing.
func (p *Problem) reason() string {
	if p.format == "%v" || p.format == "%s" {
		return ""
	}
	return formatVerb.ReplaceAllString(p.format, "…")
}

var (
	errDraining = Refusal(http.StatusServiceUnavailable, "the server is shutting down")

	errUnconfirmed = Refusal(http.StatusInternalServerError,
		"the server's store went away during the request, which may have had its effect: look before sending it again")

	errCutOff = Refusal(http.StatusInternalServerError,
		"the request was cut off, since its client left or the server shut down")

	errStoreFull = Refusal(http.StatusInternalServerError,
		"%v, so the server cannot keep what is asked of it until its operator makes room", store.ErrFull)

	errStoreAway = Refusal(http.StatusServiceUnavailable, "the server cannot read its store")

	errOvertaken = Refusal(http.StatusInternalServerError, "%v", mayfly.ErrOvertaken)

	errHostFault = Refusal(http.StatusInternalServerError, "the server failed, and its log says why")
)

// Problem says what the client is told of an error, and logs it. The cause of a fault goes only to the log, because it
// may name things of the host.
func (x *Exchange) Problem(err error) *Problem {
	problem := problemOf(err)
	if problem == errStoreAway && errors.Is(err, store.ErrAway) {
		x.Site.logOutage(err)
	}
	x.Log.Refuse(x.ctx, problem)
	return problem
}

// refusalStatuses has the errors whose text a client may see. The first that an error wraps decides.
var refusalStatuses = []struct {
	kind   error
	status int
}{
	{mayfly.ErrNoUpload, http.StatusNotFound},
	{mayfly.ErrNoNotebook, http.StatusNotFound},
	{mayfly.ErrNoKernel, http.StatusNotFound},
	{mayfly.ErrInvalidRequest, http.StatusBadRequest},
	{mayfly.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{mayfly.ErrQuota, http.StatusConflict},
	{mayfly.ErrTooManyKernels, http.StatusConflict},
	{mayfly.ErrBusy, http.StatusServiceUnavailable},
}

func problemOf(err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	for _, each := range refusalStatuses {
		if errors.Is(err, each.kind) {
			problem := Refusal(each.status, "%v", err)
			problem.format = wordsToLog(err, each.kind)
			return problem
		}
	}
	switch {
	case errors.Is(err, store.ErrMidway):
		return errUnconfirmed.withCause(err)
	case errors.Is(err, store.ErrAway):
		return errStoreAway
	case errors.Is(err, mayfly.ErrOvertaken):
		return errOvertaken
	case errors.Is(err, context.Canceled), errors.Is(err, mayfly.ErrClosed):
		return errCutOff
	case errors.Is(err, store.ErrFull):
		return errStoreFull.withCause(err)
	default:
		return errHostFault.withCause(err)
	}
}

// wordsToLog leaves out the details of an error of a kind, since they may quote the request.
func wordsToLog(err, kind error) string {
	if limit, ok := errors.AsType[*mayfly.LimitError](err); ok {
		return "the request is over a limit (" + limit.Setting + ")"
	}
	if errors.Is(kind, mayfly.ErrBusy) {
		return err.Error() // only the queue has had a say in it
	}
	return kind.Error()
}

func (p *Problem) withCause(cause error) *Problem {
	fault := *p
	fault.cause = cause
	return &fault
}

func (s *Site) storeIsAway(cause error) *Problem {
	s.logOutage(cause)
	return errStoreAway
}

func (s *Site) logOutage(cause error) {
	if !errors.Is(cause, context.Canceled) {
		s.outageLog.Do(func() {
			s.Logger.Error("the store cannot be read", "cause", cause)
		})
	}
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
