package policy

import (
	"index/suffixarray"
	"strings"
	"sync"
)

// maxSpelledOut is the length in bytes of the longest path or assignment that is looked
// for in the code. It bounds the work that one line of output can cause.
const maxSpelledOut = 1024

// A submittedCode is the source that a run's caller wrote, and so has seen already.
type submittedCode struct {
	// index is built when it is first needed, which for most runs is never. Without one,
	// long code that printed many paths would cost the product of the two.
	index func() *suffixarray.Index
}

func newSubmittedCode(sources []string) *submittedCode {
	// No match can span two sources, since the text that is looked for is within one line.
	text := strings.Join(sources, "\n")
	build := func() *suffixarray.Index { return suffixarray.New(withSingleBackslashes(text)) }
	return &submittedCode{index: sync.OnceValue(build)}
}

// spellsOut reports whether the code contains the text. A nil code contains none.
func (c *submittedCode) spellsOut(text string) bool {
	if c == nil || len(text) > maxSpelledOut {
		return false
	}
	return len(c.index().Lookup(withSingleBackslashes(text), 1)) > 0
}

// withSingleBackslashes makes each run of backslashes one, so that a Windows path is the
// same in a raw literal, in an ordinary one and in a repr.
func withSingleBackslashes(text string) []byte {
	single := make([]byte, 0, len(text))
	for i := range len(text) {
		repeated := i > 0 && text[i] == '\\' && text[i-1] == '\\'
		if !repeated {
			single = append(single, text[i])
		}
	}
	return single
}
