package frame

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// An outcome that comes from another process is trusted no more than a guest. So its large parts travel as a guest's
// frames would, and are collected again.

// An Ending is the part of an outcome that is neither frames nor files.
type Ending struct {
	Status     engines.Status
	ExitCode   int
	Truncated  []string
	PeakMemory int64
	Trapped    bool
}

// EndingOf returns an outcome's ending.
func EndingOf(outcome engines.Outcome) Ending {
	return Ending{
		Status:     outcome.Status,
		ExitCode:   outcome.ExitCode,
		Truncated:  outcome.Truncated,
		PeakMemory: outcome.PeakMemory,
		Trapped:    outcome.Trapped,
	}
}

// Frames yields an outcome's value, its exception and its displays.
func Frames(outcome engines.Outcome) iter.Seq2[Kind, []byte] {
	return func(yield func(Kind, []byte) bool) {
		if v := outcome.Value; v != nil && !yield(Value, Pack([]byte(v.Text), v.JSON, nil)) {
			return
		}
		if e := outcome.Exception; e != nil && !yield(Error, packException(e)) {
			return
		}
		for _, display := range outcome.Displays {
			if !yield(Display, Pack([]byte(display.MIME), display.Data)) {
				return
			}
		}
	}
}

func packException(e *engines.Exception) []byte {
	return Pack([]byte(e.Type), []byte(e.Message), []byte(strconv.Itoa(e.Line)), []byte(e.Traceback), nil)
}

// Relayed puts together what another process sent. The result is as well formed and as bounded as any engine's.
func (c *Collector) Relayed(end Ending, gathered *Files) (engines.Outcome, error) {
	for _, part := range []string{"value", "error", "displays", "files"} {
		if slices.Contains(end.Truncated, part) {
			c.Flag(part)
		}
	}
	files, complete := gathered.All()
	if !complete {
		c.Flag("files")
	}

	outcome := c.ExitedWith(0)
	switch end.Status {
	case engines.Success, engines.Failed:
		if outcome.Status != end.Status {
			return engines.Outcome{}, fmt.Errorf("%w: its status does not fit its error", ErrMalformed)
		}
	case engines.Timeout, engines.OutOfMemory, engines.ProcessLimit:
	default:
		return engines.Outcome{}, fmt.Errorf("%w: its status is unknown", ErrMalformed)
	}
	outcome.Status = end.Status
	outcome.ExitCode = end.ExitCode & maxExitCode
	outcome.Trapped = end.Trapped && end.Status == engines.Failed
	outcome.Files = files
	outcome.PeakMemory = max(0, min(end.PeakMemory, c.job.Limits.Memory))
	return outcome, nil
}

// WriteOutput passes output on to one of a job's writers, which may be nil. A writer that fails does not end the run.
func WriteOutput(w io.Writer, output []byte) {
	if w != nil {
		_, _ = w.Write(output)
	}
}

// maxFault bounds another process's account of a fault, in bytes.
const maxFault = 1000

// Fault returns another process's account of a fault, as an error that is safe to log.
func Fault(text string) error { return errors.New(OneLine(text, maxFault)) }

// OneLine cuts a text to a limit in bytes, and replaces what cannot be printed with spaces.
func OneLine(text string, limit int) string {
	text = strings.ToValidUTF8(text[:min(len(text), limit)], "")
	printable := func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}
	return strings.Map(printable, text)
}
