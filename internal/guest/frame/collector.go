package frame

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const (
	maxName      = 256 // bytes in the name of an exception's type, or of a request
	maxJSONDepth = 200 // well within what common parsers take
)

var mediaTypes = []string{"image/png", "image/jpeg", "image/svg+xml", "text/markdown", "text/html", "text/plain"}

// A Collector turns one guest's frames into an outcome within the job's limits.
// It keeps none of the bytes that it is given.
type Collector struct {
	job          engines.Job
	outcome      engines.Outcome
	displayBytes int64
	exhausted    bool
	exited       bool
}

// NewCollector returns a collector for a guest that is to run the job.
func NewCollector(job engines.Job) *Collector { return &Collector{job: job} }

var fieldCounts = map[Kind]int{Job: 0, Value: 3, Error: 5, Display: 2, Exit: 1, Ask: 2}

// Accept takes a frame and returns its reply, if it has one. After an error the
// engine must end the run.
func (c *Collector) Accept(ctx context.Context, kind Kind, payload []byte) (reply []byte, err error) {
	count, known := fieldCounts[kind]
	if !known {
		return nil, fmt.Errorf("%w: kind %d", ErrMalformed, kind)
	}
	f, err := Unpack(payload, count)
	if err != nil {
		return nil, err
	}
	switch kind {
	case Job:
		f = [][]byte{[]byte(c.job.Code), strconv.AppendInt(nil, min(c.job.Limits.Value, 1<<30), 10)}
		for name, value := range c.job.Options {
			f = append(f, []byte(name), []byte(value))
		}
		reply = Pack(f...)
	case Value:
		err = c.value(f[0], f[1], isSet(f[2]))
	case Error:
		err = c.exception(f[0], f[1], f[2], f[3], isSet(f[4]))
	case Display:
		err = c.display(f[0], f[1])
	case Exit:
		c.outcome.ExitCode, err = number(f[0], 255)
		c.exited = err == nil
	case Ask:
		reply, err = c.ask(ctx, f[0], f[1])
	}
	return reply, err
}

func isSet(field []byte) bool { return string(field) == "1" }

func number(field []byte, most int) (int, error) {
	n, err := strconv.Atoi(string(field[:min(len(field), 20)]))
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%w: not a number from 0 to %d", ErrMalformed, most)
	}
	return n, nil
}

// Flag records that a part of the outcome lost its end.
func (c *Collector) Flag(part string) {
	if !slices.Contains(c.outcome.Truncated, part) {
		c.outcome.Truncated = append(c.outcome.Truncated, part)
	}
}

// text keeps as many whole characters as fit the limit.
func (c *Collector) text(part string, field []byte, limit int64) string {
	if int64(len(field)) <= limit {
		return string(field)
	}
	c.Flag(part)
	end := int(limit)
	for end > 0 && end > int(limit)-utf8.UTFMax && !utf8.RuneStart(field[end]) {
		end--
	}
	return string(field[:end])
}

func (c *Collector) value(repr, form []byte, leftOut bool) error {
	c.outcome.Value = &engines.Value{Text: c.text("value", repr, c.job.Limits.Value)}
	switch {
	case leftOut || int64(len(form)) > c.job.Limits.Value:
		c.Flag("value")
	case len(form) == 0:
	case !utf8.Valid(form) || depth(form) > maxJSONDepth || !json.Valid(form):
		return fmt.Errorf("%w: the value is not JSON", ErrMalformed)
	default:
		c.outcome.Value.JSON = bytes.Clone(form)
	}
	return nil
}

// depth is how deeply a JSON text nests.
func depth(text []byte) (deepest int) {
	level, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '"':
			quoted = !quoted
		case quoted && b == '\\':
			i++
		case quoted:
		case b == '[' || b == '{':
			level++
			deepest = max(deepest, level)
		case b == ']' || b == '}':
			level--
		}
	}
	return deepest
}

func (c *Collector) exception(name, message, line, traceback []byte, exhausted bool) error {
	n, err := number(line, 1<<31-1)
	if err != nil {
		return err
	}
	c.exhausted = exhausted
	c.outcome.Exception = &engines.Exception{
		Type:      c.text("error", name, maxName),
		Message:   c.text("error", message, c.job.Limits.Value),
		Line:      n,
		Traceback: c.text("error", traceback, c.job.Limits.Value),
	}
	return nil
}

func (c *Collector) display(mediaType, data []byte) error {
	known := slices.IndexFunc(mediaTypes, func(t string) bool { return t == string(mediaType) })
	switch {
	case known < 0:
		return fmt.Errorf("%w: a display of an unknown media type", ErrMalformed)
	case len(c.outcome.Displays) >= c.job.Limits.Displays, c.displayBytes+int64(len(data)) > c.job.Limits.DisplayBytes:
		c.Flag("displays")
	default:
		c.displayBytes += int64(len(data))
		c.outcome.Displays = append(c.outcome.Displays, engines.Display{MIME: mediaTypes[known], Data: bytes.Clone(data)})
	}
	return nil
}

func (c *Collector) ask(ctx context.Context, name, request []byte) ([]byte, error) {
	if len(name) > maxName {
		return nil, fmt.Errorf("%w: the name of a request is too long", ErrMalformed)
	}
	if c.job.Ask == nil {
		return Pack([]byte("the host answers no requests"), nil), nil
	}
	if int64(len(request)) > engines.MaxRequest {
		return tooBig(), nil
	}
	answer, err := c.job.Ask(ctx, string(name), bytes.Clone(request))
	if err != nil {
		return Pack([]byte("the host refused: "+err.Error()), nil), nil //nolint:nilerr // it is the guest's error
	}
	return Pack(nil, answer), nil
}

func tooBig() []byte { return Pack([]byte("the request is too big"), nil) }
