package table

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

// panickingReader panics when anything past its first two chunks is read.
type panickingReader struct{ *strings.Reader }

func (r panickingReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset > 2<<20 {
		panic("planted")
	}
	return r.Reader.ReadAt(p, offset)
}

func TestAPanicInTheReaderEndsOnlyThatRead(t *testing.T) {
	content := panickingReader{strings.NewReader("a,b\n" + strings.Repeat("1,2\n", 2<<20))}
	_, guessing := Read(t.Context(), content, content.Size(), Options{}, &Budget{Limit: 1 << 30})
	_, strict := ReadAsPandas(t.Context(), content, content.Size(), ',', nil, &Budget{Limit: 1 << 30})

	for _, err := range []error{guessing, strict} {
		if err == nil || err.Error() != "the reader of tables has a bug: planted" {
			t.Errorf("got %v", err)
		}
		panicked, ok := errors.AsType[*PanicError](err)
		if !ok || !bytes.Contains(panicked.Stack, []byte("panickingReader.ReadAt")) {
			t.Errorf("the error does not tell where the panic began: %#v", err)
		}
	}
}
