// Package capture holds a run's standard streams within their limits.
package capture

import (
	"fmt"
	"unicode/utf8"
)

// maxGapNote is more than the length of the note that stands for the middle of a long output.
const maxGapNote = 48

// An Output keeps the head and the tail of valid UTF-8 that is written to it.
type Output struct {
	limit int
	emit  func(string)

	head     []byte
	headFull bool
	tail     []byte // the latest bytes after the head
	total    int64  // how many bytes were written
}

// NewOutput keeps at most limit bytes. It emits the head as it comes, and the rest
// when it is known, which is at the end. Emit may be nil.
func NewOutput(limit int64, emit func(text string)) *Output {
	return &Output{limit: int(limit), emit: emit}
}

// Write never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.total += int64(len(p))
	rest := p
	if !o.headFull {
		rest = o.addToHead(p)
	}
	o.addToTail(rest)
	return len(p), nil
}

// addToHead takes as many whole characters as the head has space for, and returns the rest.
func (o *Output) addToHead(p []byte) (rest []byte) {
	space := (o.limit-maxGapNote)/2 - len(o.head)
	n := min(len(p), space)
	for n > 0 && n < len(p) && !utf8.RuneStart(p[n]) {
		n--
	}

	o.head = append(o.head, p[:n]...)
	o.headFull = n < len(p)
	if o.emit != nil && n > 0 {
		o.emit(string(p[:n]))
	}
	return p[n:]
}

// addToTail lets the tail grow to twice the limit before it drops the oldest bytes, so
// that small writes do not each move the whole of it.
func (o *Output) addToTail(p []byte) {
	o.tail = append(o.tail, p...)
	if len(o.tail) > 2*o.limit {
		latest := o.tail[len(o.tail)-o.limit:]
		o.tail = append(o.tail[:0], latest...)
	}
}

// Held returns how many bytes are in memory.
func (o *Output) Held() int64 { return int64(len(o.head) + len(o.tail)) }

// Finish emits the rest, and returns all that is kept.
func (o *Output) Finish() (text string, truncated bool) {
	rest := string(o.tail)
	truncated = o.total > int64(o.limit)
	if truncated {
		rest = lastBytes(rest, o.limit-maxGapNote-len(o.head))
		leftOut := o.total - int64(len(o.head)+len(rest))
		rest = fmt.Sprintf("\n[... %d bytes left out ...]\n%s", leftOut, rest)
	}

	if o.emit != nil && rest != "" {
		o.emit(rest)
	}
	return string(o.head) + rest, truncated
}

// lastBytes returns the whole characters in the last n bytes of the text.
func lastBytes(text string, n int) string {
	text = text[len(text)-n:]
	for text != "" && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}
