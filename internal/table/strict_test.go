package table

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

// These pin the rules. conformance/read_csv_test.go holds them against pandas itself.
func TestReadAsPandas(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,x\n\n-2,NA":                     `a integer 1 -2; b text "x" nil`,
		"\ufeffa,b\r\n1,TRUE\r\n,false\r\n":     "a float 1 NaN; b boolean 1 0",
		"a\n\"x\"\"\ny\"\n\"1,\"\n007\n":        `a text "x\"\ny" "1," "007"`,
		"a\n0.3e1\n0.1234567890123456789\n-0.0": "a float 3 0.1234567890123456 -0",
		"a,b\n1 ,-0\n2,1.5\n":                   "a ; b ",
		"a,b\nTrue,99999999999999999999\n,x\n":  "a ; b ",
		"a,b\n1\n":                              "", "a\n": "", "a\nx\"y\n": "", "a\n\"x\n": "", "a\n 1\n": "", "a\n1\r2\n": "", "a\n\xff\n": "", "": "",
	} {
		for _, chunkSize := range []int{1, 5, 1 << 20} {
			read, err := readAsPandas(t.Context(), inMemory([]byte(text)), ',', &Budget{Limit: 1 << 20}, chunkSize)
			if err != nil {
				t.Fatal(err)
			} else if got := showStrict(read); got != want {
				t.Errorf("%q in chunks of %d is %s, want %s", text, chunkSize, got, want)
			}
		}
	}
}

func showStrict(read *Table) string {
	var columns []string
	for _, c := range read.Columns {
		words := []string{c.Name, string(c.Type)}
		for _, n := range c.Numbers {
			if c.Type == Float {
				words = append(words, fmt.Sprint(math.Float64frombits(n)))
			} else {
				words = append(words, fmt.Sprint(int64(n)))
			}
		}
		for _, code := range c.Codes {
			if code < 0 {
				words = append(words, "nil")
			} else {
				words = append(words, fmt.Sprintf("%q", strings.TrimSuffix(string(c.Entry(code)), "\x00")))
			}
		}
		columns = append(columns, strings.Join(words, " "))
	}
	return strings.Join(columns, "; ")
}

func TestReadAsPandasKeepsToItsBudget(t *testing.T) {
	text := inMemory([]byte("a\n" + strings.Repeat("1\n", 100_000)))
	if _, err := readAsPandas(t.Context(), text, ',', &Budget{Limit: 1 << 20}, 1<<16); !errors.Is(err, ErrMemory) {
		t.Errorf("the error is %v", err)
	}
}
