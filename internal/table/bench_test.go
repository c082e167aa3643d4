package table

import (
	"bytes"
	"fmt"
	"testing"
)

func BenchmarkRead(b *testing.B) {
	text := []byte("id,day,region,product,units,price\n")
	for i := range 1_000_000 {
		text = fmt.Appendf(text, "%d,2024-%02d-%02d,region%d,%d,%d,%d.%02d\n", i, 1+i%12, 1+i*7%28, i*i%8, i*i%499, i%19, i*i%487, i%97)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Read(b.Context(), bytes.NewReader(text), int64(len(text)), Options{}, &Budget{Limit: 1 << 30}); err != nil {
			b.Fatal(err)
		}
	}
}
