package table

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// byBits wants each column whose bit is set.
func byBits(mask uint8) Wanted {
	return func(position int, _ string) bool { return mask>>(position%8)&1 != 0 }
}

func readSome(text string, options Options, wanted Wanted, budget *Budget) (*Table, error) {
	return ReadColumns(context.Background(), strings.NewReader(text), int64(len(text)), options, wanted, budget)
}

// Some columns are read as they are among all, and two readings add up to the whole.
func FuzzReadColumns(f *testing.F) {
	for mask := range uint8(8) {
		f.Add("a,b,c\n1,x,2.5\n2,NA,\n3,y\n", "", mask)
		f.Add("a;b;c\n1,234;0,5;x\n2,345;1,25;y\n", "", mask) // b settles the decimal mark of a.
		f.Add("a;b;c\n1.234;0.5;x\n2.345;1.25;y\n", "", mask)
		f.Add("a,b,c\nx,1,2\ny,3,4\nTotal,4,6\n\n", "", mask)
		f.Add("a,b,c\n1,x,2\n3,y,4\n,\"SUM:\",6", "", mask)
		f.Add("a,b,c\n1,x,2\n3,y,4\n", `"types":{"b":"integer"}`, mask)
		f.Add("a,b,c\n1,\xe9,$2\n3,y,$4\n", "", mask)
	}
	f.Fuzz(func(t *testing.T, text, optionsText string, mask uint8) {
		options, err := ParseOptions([]byte("{" + optionsText + "}"))
		if err != nil {
			return
		}
		budget := &Budget{Limit: 1 << 30}
		whole, wholeErr := readSome(text, options, nil, budget)
		some, err := readSome(text, options, byBits(mask), budget)
		if fmt.Sprint(err) != fmt.Sprint(wholeErr) {
			t.Fatalf("the error is %v, and of all columns %v", err, wholeErr)
		}
		if err != nil {
			return
		}
		if !some.Has(byBits(mask)) {
			t.Fatal("a wanted column is unread")
		}

		rest, err := readSome(text, options, some.Lacking(nil), budget)
		mustSucceed(err)
		both, err := some.With(rest)
		mustSucceed(err)
		if got, want := showResult(both, nil), showResult(whole, nil); got != want || both.Dialect != whole.Dialect {
			t.Fatalf("in two readings: %s\nin one: %s", got, want)
		}
	})
}

func TestTheCacheReadsEachColumnOnceAndChargesForWhatIsWanted(t *testing.T) {
	text := "a,b,c\n" + strings.Repeat("1,x,$2\n", 1000)
	cache := NewCache(1 << 20)
	var read []string
	sizes := map[uint8]int64{}
	for _, mask := range []uint8{0b001, 0b011, 0b001, 0b111, 0b011, 0b001} {
		budget := &Budget{Limit: 1 << 20}
		got, err := cache.Get(t.Context(), Key{}, byBits(mask), budget, func(lacking Wanted) (*Table, bool, error) {
			fresh, err := readSome(text, Options{}, lacking, budget)
			for _, c := range fresh.Columns {
				if !c.Unread {
					read = append(read, c.Name)
				}
			}
			return fresh, true, err
		})
		mustSucceed(err)
		if sizes[mask] == 0 {
			sizes[mask] = got.Size()
		}
		if !got.Has(byBits(mask)) || budget.Used() != sizes[mask] {
			t.Errorf("%03b: it was charged %d, and the first time %d", mask, budget.Used(), sizes[mask])
		}
		if hasNoteOnC := len(got.Notes) > 0; hasNoteOnC != (mask == 0b111) {
			t.Errorf("%03b: the notes are %q", mask, got.Notes)
		}
	}
	if !slices.Equal(read, []string{"a", "b", "c"}) {
		t.Errorf("it read %q", read)
	}
	if want := entrySize(Key{}, cache.find(Key{})); cache.size != want {
		t.Errorf("the cache counts %d bytes, and holds %d", cache.size, want)
	}
}

func TestColumnsOfAChangedFileAreNotMixed(t *testing.T) {
	budget := &Budget{Limit: 1 << 20}
	before, err := readSome("a,b\n1,2\n3,4\n", Options{}, byBits(0b01), budget)
	mustSucceed(err)
	for _, text := range []string{"a,b\n1,2\n", "a\n1\n3\n"} {
		after, err := readSome(text, Options{}, before.Lacking(nil), budget)
		mustSucceed(err)
		if _, err := before.With(after); !errors.Is(err, errChanged) {
			t.Errorf("%q: the error is %v", text, err)
		}
	}
}
