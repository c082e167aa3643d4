package frame

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest"
)

const (
	maxName       = 256     // bytes in the name of an exception's type, or of a request
	maxJSONDepth  = 200     // well within what common parsers take
	maxValueLimit = 1 << 30 // the guest is told no higher limit, so that it fits a 32-bit size
	maxExitCode   = 0xff
)

var mediaTypes = slices.Concat(Forms, []string{BundleType, ClearType})

// fieldCounts says how many fields the payload of each kind of frame has.
var fieldCounts = map[Kind]int{Job: 0, Value: 3, Error: 5, Display: 2, Exit: 1, Ask: 2}

// A Collector turns one guest's frames into an outcome within the job's limits.
// It copies what it keeps, so the caller may reuse a payload's memory.
type Collector struct {
	job     engines.Job
	outcome engines.Outcome

	displayBytes int64 // in the displays kept so far
	clears       int   // among those displays
	outOfMemory  bool  // the runner says that the exception came from a lack of memory
	exited       bool  // the runner has sent its Exit frame
}

// NewCollector returns a collector for a guest that is to run the job.
func NewCollector(job engines.Job) *Collector { return &Collector{job: job} }

// Accept takes a frame and returns its reply, if it has one. After an error the
// engine must end the run.
func (c *Collector) Accept(ctx context.Context, kind Kind, payload []byte) (reply []byte, err error) {
	count, known := fieldCounts[kind]
	if !known {
		return nil, fmt.Errorf("%w: kind %d", ErrMalformed, kind)
	}
	fields, err := Unpack(payload, count)
	if err != nil {
		return nil, err
	}

	switch kind {
	case Job:
		reply = c.describeJob()
	case Value:
		err = c.acceptValue(fields[0], fields[1], isSet(fields[2]))
	case Error:
		err = c.acceptException(fields[0], fields[1], fields[2], fields[3], isSet(fields[4]))
	case Display:
		err = c.acceptDisplay(fields[0], fields[1])
	case Exit:
		err = c.acceptExit(fields[0])
	case Ask:
		reply, err = c.answer(ctx, fields[0], fields[1])
	}
	return reply, err
}

// DisplayBytes returns the size of the displays that are kept so far.
func (c *Collector) DisplayBytes() int64 { return c.displayBytes }

// Flag records that a part of the outcome lost its end.
func (c *Collector) Flag(part string) {
	if !slices.Contains(c.outcome.Truncated, part) {
		c.outcome.Truncated = append(c.outcome.Truncated, part)
	}
}

// describeJob returns the reply to a Job frame.
func (c *Collector) describeJob() []byte {
	valueLimit := min(c.job.Limits.Value, maxValueLimit)
	fields := [][]byte{[]byte(c.job.Code), strconv.AppendInt(nil, valueLimit, 10)}
	for name, value := range c.job.Options {
		fields = append(fields, []byte(name), []byte(value))
	}
	return Pack(fields...)
}

func (c *Collector) acceptValue(repr, asJSON []byte, jsonTooBig bool) error {
	limit := c.job.Limits.Value
	c.outcome.Value = &engines.Value{Text: c.truncate("value", repr, limit)}

	if jsonTooBig || int64(len(asJSON)) > limit {
		c.Flag("value")
		return nil
	}
	if len(asJSON) == 0 {
		return nil
	}
	if !utf8.Valid(asJSON) || jsonDepth(asJSON) > maxJSONDepth || !json.Valid(asJSON) {
		return fmt.Errorf("%w: the value is not JSON", ErrMalformed)
	}
	c.outcome.Value.JSON = bytes.Clone(asJSON)
	return nil
}

func (c *Collector) acceptException(name, message, line, traceback []byte, outOfMemory bool) error {
	lineNumber, err := parseNumber(line, math.MaxInt32)
	if err != nil {
		return err
	}
	c.outOfMemory = outOfMemory
	c.outcome.Exception = &engines.Exception{
		Type:      c.truncate("error", name, maxName),
		Message:   c.truncate("error", message, c.job.Limits.Value),
		Line:      lineNumber,
		Traceback: c.truncate("error", traceback, c.job.Limits.Value),
	}
	return nil
}

func (c *Collector) acceptDisplay(mediaType, data []byte) error {
	known := slices.IndexFunc(mediaTypes, func(t string) bool { return t == string(mediaType) })
	if known < 0 {
		return fmt.Errorf("%w: a display of an unknown media type", ErrMalformed)
	}

	total := c.displayBytes + int64(len(data))
	if !c.hasRoomFor(mediaTypes[known], data) || total > c.job.Limits.DisplayBytes {
		c.Flag("displays")
		return nil
	}
	if mediaTypes[known] == ClearType {
		c.clears++
	}
	c.displayBytes = total
	c.outcome.Displays = append(c.outcome.Displays, engines.Display{MIME: mediaTypes[known], Data: bytes.Clone(data)})
	return nil
}

func (c *Collector) acceptExit(code []byte) (err error) {
	c.outcome.ExitCode, err = parseNumber(code, maxExitCode)
	c.exited = err == nil
	return err
}

// answer returns the reply to an Ask frame.
func (c *Collector) answer(ctx context.Context, name, request []byte) ([]byte, error) {
	if len(name) > maxName {
		return nil, fmt.Errorf("%w: the name of a request is too long", ErrMalformed)
	}
	if c.job.Ask == nil {
		return refusal(errNoRequests), nil
	}
	if int64(len(request)) > engines.MaxRequest {
		return refusal(errRequestTooBig), nil
	}

	answer, err := c.job.Ask(ctx, string(name), bytes.Clone(request))
	if err != nil {
		return refusal(err), nil // It is the guest's error, and the run goes on.
	}
	return Pack(nil, answer), nil
}

var (
	errNoRequests    = &guest.Refusal{Code: guest.Unknown, Reason: "the host answers no requests"}
	errRequestTooBig = &guest.Refusal{Code: guest.TooBig, Reason: "the request is too big"}
)

// refusal returns the reply to an Ask frame that makes the guest raise an error.
func refusal(reason error) []byte { return Pack([]byte("the host refused: "+reason.Error()), nil) }

// truncate keeps as many whole characters as fit the limit, and flags the part if that is not all.
func (c *Collector) truncate(part string, field []byte, limit int64) string {
	if int64(len(field)) <= limit {
		return string(field)
	}
	c.Flag(part)

	end := int(limit)
	earliest := max(0, end-utf8.UTFMax)
	for end > earliest && !utf8.RuneStart(field[end]) {
		end--
	}
	return string(field[:end])
}
