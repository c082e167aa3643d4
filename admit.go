package mayfly

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/capture"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
)

const (
	localUser = "local"
	maxUser   = 256
)

// A run is a request on its way through.
type run struct {
	*Sandbox
	Request
	id       string
	admitted time.Time
	bounds   engines.Limits
	inputs   inputs
	stdin    *capture.Input // nil if there is none
	output   *output
	plan     *plan // nil until the code has been read
}

// admit checks a request and opens its files. The run must be released.
func (s *Sandbox) admit(request Request) (*run, error) {
	r := &run{Sandbox: s, Request: request, admitted: time.Now(), id: uuid.Must(uuid.NewV7()).String()}
	r.User, r.Engine = cmp.Or(r.User, localUser), cmp.Or(r.Engine, EngineAuto)
	if err := r.check(); err != nil {
		return nil, err
	}
	if err := r.inputs.open(r.Files, s.limits); err != nil {
		r.inputs.close()
		return nil, err
	}
	l := s.limits
	r.bounds = engines.Limits{
		Time: min(cmp.Or(r.Timeout, l.Timeout), l.Timeout), Memory: min(cmp.Or(r.Memory, l.Memory), l.Memory),
		WrittenBytes: l.WrittenBytes, WrittenFiles: l.WrittenFiles,
		Value: l.Value, Displays: l.Displays, DisplayBytes: l.DisplayBytes,
	}
	if r.Stdin != "" || r.StdinReader != nil {
		r.stdin = capture.NewInput(r.Stdin, r.StdinReader, l.Stdin)
	}
	r.output = newOutput(s.sanitizer, l.Output, r.Stream)
	return r, nil
}

func (r *run) check() error {
	switch {
	case int64(len(r.Code)) > r.limits.Code:
		return overLimit("the code", "code", r.limits.Code)
	case int64(len(r.Stdin)) > r.limits.Stdin:
		return overLimit("stdin", "stdin", r.limits.Stdin)
	case !utf8.ValidString(r.Code):
		return invalid("the code is not UTF-8 text")
	case r.Timeout < 0:
		return invalid("the timeout is negative")
	case r.Memory < 0:
		return invalid("the memory limit is negative")
	case r.Engine != EngineAuto && r.Engine != EngineWasm && r.Engine != EngineGVisor:
		return invalid("there is no engine %.40q: use auto, wasm or gvisor", r.Engine)
	}
	return checkName("a user", r.User)
}

func checkName(of, name string) error {
	if name == "" || len(name) > maxUser || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return invalid("the name of %s must be text of 1 to %d bytes, with no control characters", of, maxUser)
	}
	return nil
}

func overLimit(what, key string, limit int64) error {
	return invalid("%s is over the limit of %s (limits.%s)", what, settings.Size(limit), key)
}

func (r *run) release() {
	r.inputs.close()
	r.output.close()
}
