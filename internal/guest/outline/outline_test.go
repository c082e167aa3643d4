package outline

import (
	"errors"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte("\x0c\x01\x00\x03a.b\x0d\x01\x00\x01*\x0b\x01\x00\x00"))
	f.Add([]byte("\x02\x01\x00\x0a__import__\x03\x01\x00\x02.x\x09\x01\x01\x00\x0a\x01\x00\x01v"))
	f.Add([]byte("\x09\x01\xff\xff\xff\xff\x07\x00"))
	f.Fuzz(func(t *testing.T, program []byte) {
		if _, err := Read(t.Context(), []Source{{File: "a/b.py", Program: program}}); err != nil && !errors.Is(err, errMalformed) {
			t.Fatal(err)
		}
	})
}
