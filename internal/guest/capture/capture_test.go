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
		writes := rapid.SliceOf(rapid.StringN(0, 90, -1)).Draw(t, "writes")
		limit := rapid.IntRange(64, 300).Draw(t, "limit")

		var emitted string
		output := NewOutput(int64(limit), func(text string) { emitted += text })
		for _, text := range writes {
			_, _ = io.WriteString(output, text)
		}
		kept, truncated := output.Finish()

		all := strings.Join(writes, "")
		if kept != emitted || len(kept) > limit || !utf8.ValidString(kept) || truncated != (len(all) > limit) {
			t.Fatalf("kept %q, emitted %q, truncated %v", kept, emitted, truncated)
		}
		if !truncated {
			if kept != all {
				t.Fatalf("kept %q of %q", kept, all)
			}
			return
		}

		head, _, _ := strings.Cut(kept, "\n[... ")
		_, tail, _ := strings.Cut(kept, " left out ...]\n")
		if !strings.HasPrefix(all, head) || !strings.HasSuffix(all, tail) || head == "" || tail == "" {
			t.Fatalf("kept %q", kept)
		}
	})
}

func TestInputCanBeReadTwice(t *testing.T) {
	in := NewInput("one ", iotest.OneByteReader(strings.NewReader("two")), 7)
	for range 2 {
		if err := iotest.TestReader(in.Reader(), []byte("one two")); err != nil {
			t.Error(err)
		}
		if in.Overflowed() {
			t.Error("it overflowed at exactly its limit")
		}
	}
}

func TestInputEndsInAnErrorPastItsLimit(t *testing.T) {
	in := NewInput("one ", iotest.OneByteReader(strings.NewReader("three")), 7)
	read, err := io.ReadAll(in.Reader())
	if string(read) != "one thr" || err == nil || !in.Overflowed() {
		t.Errorf("read %q, %v", read, err)
	}
}
