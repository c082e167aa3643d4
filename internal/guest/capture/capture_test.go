package capture

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestOutput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		writes, limit := rapid.SliceOf(rapid.StringN(0, 90, -1)).Draw(t, "writes"), rapid.IntRange(64, 300).Draw(t, "limit")
		var emitted string
		o := NewOutput(int64(limit), func(text string) { emitted += text })
		for _, text := range writes {
			_, _ = io.WriteString(o, text)
		}
		all := strings.Join(writes, "")
		kept, truncated := o.Finish()
		if kept != emitted || len(kept) > limit || !utf8.ValidString(kept) || truncated != (len(all) > limit) || !truncated && kept != all {
			t.Fatalf("kept %q, emitted %q, truncated %v", kept, emitted, truncated)
		}
		head, _, _ := strings.Cut(kept, "\n[... ")
		_, tail, _ := strings.Cut(kept, " left out ...]\n")
		if truncated && (!strings.HasPrefix(all, head) || !strings.HasSuffix(all, tail) || head == "" || tail == "") {
			t.Fatalf("kept %q", kept)
		}
	})
}

func TestInputCanBeReadTwice(t *testing.T) {
	in := NewInput("one ", iotest.OneByteReader(strings.NewReader("two")), 7)
	for range 2 {
		if err := iotest.TestReader(in.Reader(), []byte("one two")); err != nil || in.Overflowed() {
			t.Error(err)
		}
	}
}
