package table

import (
	"context"
	"errors"
	"strings"
	"testing"
)

func TestAbuseIsRefused(t *testing.T) {
	wideHeader := strings.Repeat("a,", 9000) + "z\n"
	wideRow := strings.Repeat("1,", 9000) + "1\n"
	files := map[string]string{
		"more than 500 times":     zipped(strings.Repeat("0", 16<<20)),
		"more than 16384 columns": strings.Repeat("a,", 1_000_000),
		"no row ends":             strings.Repeat("x", 40<<20),
		"line 5 is longer":        "a,b\n1,2\n1,2\n1,2\n3,\"" + strings.Repeat("x\n", 5<<20),
		"memory limit":            wideHeader + strings.Repeat(wideRow, 4) + strings.Repeat("1\n", 1<<20),
	}
	for want, text := range files {
		got := showResult(readText(text, "", defaultChunkSize))
		if !strings.Contains(got, want) {
			t.Errorf("want %q, got %.200s", want, got)
		}
	}
}

func TestItStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	content := strings.NewReader("a\n1\n")
	_, err := Read(ctx, content, content.Size(), Options{}, &Budget{Limit: 1 << 20})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestReadAsPandasKeepsToItsBudget(t *testing.T) {
	text := inMemory([]byte("a\n" + strings.Repeat("1\n", 100_000)))
	_, err := readAsPandas(t.Context(), text, ',', &Budget{Limit: 1 << 20}, 1<<16)
	if !errors.Is(err, ErrMemory) {
		t.Errorf("the error is %v", err)
	}
}
