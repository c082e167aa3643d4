package table

import (
	"bytes"
	"fmt"
	"testing"
)

// salesFile has a million rows of numbers, dates and a few distinct words. The format is that of one row.
func salesFile(format string) *bytes.Reader {
	text := []byte("id,day,region,product,units,price\n")
	for i := range 1_000_000 {
		month := 1 + i%12
		day := 1 + i*7%28
		text = fmt.Appendf(text, format, i, month, day, i*i%8, i*i%499, i%19, i*i%487, i%97)
	}
	return bytes.NewReader(text)
}

const (
	plainRow  = "%d,2024-%02d-%02d,region%d,%d,%d,%d.%02d\n"
	quotedRow = `"%d","2024-%02d-%02d","region%d","%d","%d","%d.%02d"` + "\n"
)

func BenchmarkRead(b *testing.B)       { benchmarkRead(b, salesFile(plainRow)) }
func BenchmarkReadQuoted(b *testing.B) { benchmarkRead(b, salesFile(quotedRow)) }

func benchmarkRead(b *testing.B, file *bytes.Reader) {
	b.SetBytes(file.Size())
	for b.Loop() {
		if _, err := Read(b.Context(), file, file.Size(), Options{}, &Budget{Limit: 1 << 30}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkReadAsPandas(b *testing.B) {
	file := salesFile(plainRow)
	b.SetBytes(file.Size())
	for b.Loop() {
		if _, err := ReadAsPandas(b.Context(), file, file.Size(), ',', &Budget{Limit: 1 << 30}); err != nil {
			b.Fatal(err)
		}
	}
}
