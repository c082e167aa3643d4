package table

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/countdown"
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

// In these files each row costs a search through all the rows after it, so the reader must ask its context at each.
func TestItStopsInTheMidstOfSlowRows(t *testing.T) {
	const rows = 2000
	slow := "a,b\n" + strings.Repeat("1, \"x\n", rows)
	escape := " "
	manyRows := 2 * rows
	for name, options := range map[string]Options{
		"in the sample": {Delimiter: ",", Escape: &escape, SkipRows: &manyRows},
		"in the body":   {Delimiter: ",", Escape: &escape},
	} {
		ctx := countdown.New(t.Context(), rows/2)
		_, err := Read(ctx, strings.NewReader(slow), int64(len(slow)), options, &Budget{Limit: 1 << 30})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

// With a blank for a quote, one row would cost the square of its length.
func TestABlankIsNoQuote(t *testing.T) {
	checkReadings(t, []reading{
		{text: "a\n1", options: `"quote":" "`, want: "error: quote cannot be a space or a tab"},
		{text: "a\n1", options: `"quote":"\t"`, want: "error: quote cannot be a space or a tab"},
	})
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

func TestTheHeadOfAFileIsPaidFor(t *testing.T) {
	content := strings.NewReader(strings.Repeat("x", 7<<20) + "\nn\n1\n2\n")
	longLine := 1
	_, err := Read(t.Context(), content, content.Size(), Options{SkipRows: &longLine}, &Budget{Limit: 4 << 20})
	if !errors.Is(err, ErrMemory) {
		t.Errorf("the error is %v", err)
	}
}

func TestReadAsPandasKeepsToItsBudget(t *testing.T) {
	text := inMemory([]byte("a\n" + strings.Repeat("1\n", 100_000)))
	_, err := readAsPandas(t.Context(), text, ',', nil, &Budget{Limit: 1 << 19}, 1<<16)
	if !errors.Is(err, ErrMemory) {
		t.Errorf("the error is %v", err)
	}
}
