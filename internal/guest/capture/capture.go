// Package capture holds a run's standard streams within their limits.
package capture

import (
	"fmt"
	"unicode/utf8"
)

// gapRoom is more than the note that stands for the middle can take.
const gapRoom = 48

// An Output keeps the head and the tail of valid UTF-8 that is written to it.
type Output struct {
	limit int
	emit  func(string)

	head, tail []byte
	headFull   bool
	total      int64
}

// NewOutput keeps at most limit bytes. It emits the head as it comes, and the rest
// when it is known, which is at the end. Emit may be nil.
func NewOutput(limit int64, emit func(text string)) *Output {
	return &Output{limit: int(limit), emit: emit}
}

func (o *Output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	rest := p
	if !o.headFull {
		n := min(len(p), (o.limit-gapRoom)/2-len(o.head))
		for n < len(p) && n > 0 && !utf8.RuneStart(p[n]) {
			n--
		}
		o.head, rest, o.headFull = append(o.head, p[:n]...), p[n:], n < len(p)
		if o.emit != nil && n > 0 {
			o.emit(string(p[:n]))
		}
	}
	if o.tail = append(o.tail, rest...); len(o.tail) > 2*o.limit {
		o.tail = o.tail[:copy(o.tail, o.tail[len(o.tail)-o.limit:])]
	}
	return len(p), nil
}

// Finish emits the rest, and returns all that is kept.
func (o *Output) Finish() (text string, truncated bool) {
	rest := string(o.tail)
	if truncated = o.total > int64(o.limit); truncated {
		rest = rest[len(rest)-(o.limit-gapRoom-len(o.head)):]
		for rest != "" && !utf8.RuneStart(rest[0]) {
			rest = rest[1:]
		}
		rest = fmt.Sprintf("\n[... %d bytes left out ...]\n%s", o.total-int64(len(o.head)+len(rest)), rest)
	}
	if o.emit != nil && rest != "" {
		o.emit(rest)
	}
	return string(o.head) + rest, truncated
}
