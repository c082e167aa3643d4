package table

import (
	"strings"
	"testing"
)

// trapped panics when anything past its first two chunks is read.
type trapped struct{ *strings.Reader }

func (r trapped) ReadAt(p []byte, offset int64) (int, error) {
	if offset > 2<<20 {
		panic("planted")
	}
	return r.Reader.ReadAt(p, offset)
}

func TestAPanicInTheReaderEndsOnlyThatRead(t *testing.T) {
	content := trapped{strings.NewReader("a,b\n" + strings.Repeat("1,2\n", 2<<20))}
	_, guessing := Read(t.Context(), content, content.Size(), Options{}, &Budget{Limit: 1 << 30})
	_, strict := ReadAsPandas(t.Context(), content, content.Size(), ',', &Budget{Limit: 1 << 30})
	for _, err := range []error{guessing, strict} {
		if err == nil || err.Error() != "the CSV reader has a bug: planted" {
			t.Errorf("got %v", err)
		}
	}
}
