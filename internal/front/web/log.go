package web

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/mayfly-sandbox/mayfly"
)

// A Log writes the lines of one request, or of one client that comes by another way than HTTP. The sandbox writes the
// line of a run, and a Log sees to it that a refusal has one too. It is safe for concurrent use.
//
// No line has a path, a query, a header or a problem's message, since those can hold keys, code and data.
type Log struct {
	logger *slog.Logger
	faults *slog.Logger // for faults of the host, even if the other lines are turned off
	meters *meters      // nil outside a server
	source []any        // the attributes that every line starts with
	client string       // its address, if it has one

	mutex   sync.Mutex
	user    string
	keyID   string
	holding bool     // the reply is yet to be sent, and a problem waits for its status
	held    *Problem // the first problem while holding
	ran     bool     // a run has written its line
}

// NewLog returns the log of a client that sees every error in full. The route names the way in, and the attributes
// are as for [slog.Logger.With].
func NewLog(sandbox *mayfly.Sandbox, route, user string, attributes ...any) *Log {
	logger := sandbox.RunLogger()
	source := append([]any{"route", route}, attributes...)
	return &Log{logger: logger, faults: logger, source: source, user: user}
}

// Run runs a request that has waited for a worker since a time.
func (l *Log) Run(
	ctx context.Context, sandbox *mayfly.Sandbox, request mayfly.Request, since time.Time,
) (*mayfly.Result, error) {
	attributes := make([]any, 0, len(l.source)+2)
	attributes = append(attributes, l.source...)
	l.mutex.Lock()
	l.user = cmp.Or(request.User, l.user)
	if l.keyID != "" {
		attributes = append(attributes, slog.String("key", l.keyID))
	}
	l.mutex.Unlock()
	attributes = append(attributes, slog.Float64("queue_ms", millisecondsSince(since)))

	request.Logger = l.logger.With(attributes...)
	result, err := sandbox.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ran = true
	return result, nil
}

// Refuse logs an error that the client is told of in place of a result.
func (l *Log) Refuse(ctx context.Context, err error) {
	problem := problemOf(err)
	l.mutex.Lock()
	holding := l.holding
	if holding && l.held == nil {
		l.held = problem
	}
	isHeld := holding && errors.Is(problem.cause, l.held.cause)
	l.mutex.Unlock()

	// A later problem is as a rule the first one told again, but a fault's cause is never dropped.
	if !holding || problem.cause != nil && !isHeld {
		l.writeProblem(ctx, problem)
	}
}

// setCaller names who is asking, as far as that is known.
func (l *Log) setCaller(user, keyID string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.user = user
	l.keyID = keyID
}

// replied writes the line of an HTTP reply, unless a run's line stands for it. Later problems are logged as they come.
// A second call does nothing.
func (l *Log) replied(ctx context.Context, status int, arrived time.Time, isProbe bool) {
	l.mutex.Lock()
	holding, problem, ran := l.holding, l.held, l.ran
	l.holding = false
	l.mutex.Unlock()
	if !holding || ran && problem == nil {
		return
	}

	reply := []slog.Attr{slog.Int("http_status", status), slog.Float64("wall_ms", millisecondsSince(arrived))}
	if problem == nil && status >= http.StatusBadRequest {
		problem = Refusal(status, "the request does not follow its route's protocol") // a library has answered it
	}
	if problem != nil {
		l.writeProblem(ctx, problem, reply...)
		return
	}
	level := slog.LevelInfo
	if isProbe {
		level = slog.LevelDebug
	}
	l.write(ctx, l.logger, level, "request", append([]slog.Attr{slog.String("status", "success")}, reply...))
}

// namedSetting finds the setting with which a reason ends, as in "its queue is full (serve.queue)".
var namedSetting = regexp.MustCompile(`\(([a-z]+\.[a-z_]+)\)`)

func (l *Log) writeProblem(ctx context.Context, problem *Problem, reply ...slog.Attr) {
	if problem == errCutOff {
		cancelled := slog.String("status", "cancelled")
		l.write(ctx, l.logger, slog.LevelInfo, "request", append([]slog.Attr{cancelled}, reply...))
		return
	}
	l.meters.refused(ctx, problem.Type)

	logger, level, status := l.logger, slog.LevelWarn, "refused"
	switch {
	case problem.cause != nil:
		logger, level, status = l.faults, slog.LevelError, "fault"
	case problem.Status == http.StatusNotFound:
		level = slog.LevelInfo // this is how clients ask whether a thing exists
	}
	if !logger.Enabled(ctx, level) {
		return
	}

	reason := problem.reason()
	attributes := []slog.Attr{
		slog.String("status", status),
		slog.String("error_type", cmp.Or(problem.Type, http.StatusText(problem.Status))),
	}
	if reason != "" {
		attributes = append(attributes, slog.String("reason", reason))
	}
	if setting := namedSetting.FindStringSubmatch(reason); setting != nil {
		attributes = append(attributes, slog.String("limit", setting[1]))
	}
	if problem.cause != nil {
		attributes = append(attributes, slog.String("cause", problem.cause.Error()))
	}
	l.write(ctx, logger, level, "refusal", append(attributes, reply...))
}

func (l *Log) write(ctx context.Context, logger *slog.Logger, level slog.Level, message string, rest []slog.Attr) {
	if !logger.Enabled(ctx, level) {
		return
	}
	var attributes []slog.Attr
	addText := func(name, text string) {
		if text != "" {
			attributes = append(attributes, slog.String(name, text))
		}
	}
	l.mutex.Lock()
	addText("client", l.client)
	addText("key", l.keyID)
	addText("user", l.user)
	l.mutex.Unlock()
	logger.With(l.source...).LogAttrs(ctx, level, message, append(attributes, rest...)...)
}

func millisecondsSince(start time.Time) float64 {
	return float64(time.Since(start).Microseconds()) / 1000
}
