package table

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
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
		if _, err := ReadAsPandas(b.Context(), file, file.Size(), ',', nil, &Budget{Limit: 1 << 30}); err != nil {
			b.Fatal(err)
		}
	}
}

// groupByFile has the shape of db-benchmark's: three keys of text, three of numbers, and three values.
func groupByFile() *bytes.Reader {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(n int) int { return 1 + random.IntN(n) }
	text := []byte("id1,id2,id3,id4,id5,id6,v1,v2,v3\n")
	for range 1_000_000 {
		text = fmt.Appendf(text, "id%03d,id%03d,id%010d,%d,%d,%d,%d,%d,%.6f\n", upTo(100), upTo(100), upTo(10_000),
			upTo(100), upTo(100), upTo(10_000), upTo(5), upTo(15), 100*random.Float64())
	}
	return bytes.NewReader(text)
}

func BenchmarkReadColumns(b *testing.B) {
	file := groupByFile()
	for _, names := range []string{"id1 v1", "id3 v1 v3", "id1 id2 id3 id4 id5 id6 v1 v2 v3"} {
		wanted := func(_ int, name string) bool { return strings.Contains(names, name) }
		b.Run(names, func(b *testing.B) {
			b.SetBytes(file.Size())
			for b.Loop() {
				_, err := ReadColumns(b.Context(), file, file.Size(), Options{}, wanted, &Budget{Limit: 1 << 30})
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
