package pipeline_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
)

// tableMemory is the memory limit of the runs in this file.
const tableMemory = 32 << 20

// converse runs a guest that has one input, a.csv, under that limit.
func converse(t *testing.T, input string, script func(*scripted.Guest)) {
	t.Helper()
	f := newFixture(t)
	f.args.Limits.Job.Memory = tableMemory
	f.args.Limits.InputBytes = 1 << 30
	f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
		script(g)
		return success, nil
	}
	f.run(pipeline.Request{Files: []pipeline.File{{Name: "a.csv", Data: []byte(input)}}}, engines.Success)
}

func packed(fields ...string) string {
	var all [][]byte
	for _, field := range fields {
		all = append(all, []byte(field))
	}
	return string(frame.Pack(all...))
}

func isOutOfMemory(err error) bool {
	return err != nil && strings.HasPrefix(err.Error(), "[out_of_memory]")
}

// allocatedBy returns all the bytes that a function allocates, which is at least the most that it holds at once.
func allocatedBy(do func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

// keptBy returns the bytes that are still in use after a function, and were not before.
func keptBy(do func()) int64 {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	do()
	runtime.GC()
	runtime.GC() // Pools let go only at the second.
	runtime.ReadMemStats(&after)
	return int64(after.HeapAlloc) - int64(before.HeapAlloc)
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	writer, err := gzip.NewWriterLevel(&out, gzip.HuffmanOnly)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := writer.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// Each file is made to cost the host many times its size.
func TestOneTableMessageKeepsToTheMemoryLimit(t *testing.T) {
	// Garbage is counted too, and growing a slice makes several times as much of that as is kept.
	const allowed = 4 * tableMemory
	const size = 24 << 20
	longCell := strings.Repeat("x", 2<<20)
	wideRow := strings.Repeat("a,", 16_000) + "a\n"
	files := map[string]string{
		"blank lines":   "n\n1\n2\n3\n" + strings.Repeat("\n", size),
		"short cells":   "a,b\n" + strings.Repeat("1,2\n", size/4),
		"wide rows":     longCell + "\n" + longCell + "\n" + strings.Repeat(wideRow, 300),
		"a long header": strings.Repeat("\x01", 7<<20) + "\n1\n2\n3\n",
		"compressed":    gzipped(t, strings.Repeat("1\n", 3*size/2)),
		"not UTF-8":     "a\n" + strings.Repeat("\x80\x80\x80\x80\x80\x80\x80\n", size/8),
		"JSON":          "[" + strings.Repeat("1,", size/4) + "1]",
	}
	requests := map[string]string{
		"table":   packed("a.csv", "{}"),
		"frame":   packed("a.csv", ",", "null"),
		"columns": packed("a.csv", "{}", "["+strings.Repeat(`"",`, 1<<20)+`"a"]`),
		"parquet": packed("a.csv", "["+strings.Repeat(`"",`, 1<<20)+`""]`),
	}

	for name, text := range files {
		for question, request := range requests {
			converse(t, text, func(g *scripted.Guest) {
				allocated := allocatedBy(func() { _, _ = g.Ask(question, request) })
				if allocated > allowed {
					t.Errorf("%s, %s: the host allocated %d MiB", name, question, allocated>>20)
				}
			})
		}
	}
}

func TestAnAnswerThatWouldPassTheMemoryLimitIsRefused(t *testing.T) {
	header := strings.Repeat("\x01", 3<<20) // Each byte of it takes six in JSON.
	converse(t, header+"\n1\n2\n3\n", func(g *scripted.Guest) {
		requests := map[string]string{"table": packed("a.csv", "{}"), "frame": packed("a.csv", ",", "null")}
		for question, request := range requests {
			if answer, err := g.Ask(question, request); !isOutOfMemory(err) {
				t.Errorf("%s: an answer of %d bytes, and the error %v", question, len(answer), err)
			}
		}
	})
}

// Each of these tables has three rows, and much text elsewhere.
func TestManySmallTablesKeepToTheMemoryLimit(t *testing.T) {
	const rows = "a,b,c\n1,2,3\n4,5,6\n7,8,9\n"
	long := strings.Repeat("x", 900_000)
	for name, c := range map[string]struct{ text, options string }{
		"a title":        {text: long + "\n\n" + rows, options: "{}"},
		"a missing word": {text: rows + long + ",0,0\n", options: `{"missing":["` + long + `"]}`},
		"a padded name":  {text: `"z` + strings.Repeat(" ", len(long)) + `"` + rows[1:], options: "{}"},
	} {
		converse(t, "", func(g *scripted.Guest) {
			kept := keptBy(func() {
				for range 2 * tableMemory / len(long) {
					_, _ = g.Ask("upload", c.text)
					_, _ = g.Ask("table", packed("", c.options))
				}
			})
			if kept > tableMemory {
				t.Errorf("%s: the host kept %d MiB", name, kept>>20)
			}
		})
	}
}

func TestAnUploadCountsAgainstTheMemoryLimit(t *testing.T) {
	piece := strings.Repeat("1\n", 1<<19)
	readInput := packed("a.csv", "{}")
	converse(t, strings.Repeat(piece, 4), func(g *scripted.Guest) {
		for range 15 {
			if _, err := g.Ask("upload", piece); err != nil {
				t.Error(err)
			}
		}
		if _, err := g.Ask("table", readInput); !isOutOfMemory(err) {
			t.Errorf("beside an upload, a table gave %v", err)
		}
		if _, err := g.Ask("table", readInput); err != nil {
			t.Errorf("by itself, it gave %v", err)
		}

		for range tableMemory / len(piece) {
			if _, err := g.Ask("upload", piece); isOutOfMemory(err) {
				return
			}
		}
		t.Error("the host took an upload as large as the limit")
	})
}

func TestAColumnComesInPiecesAndOnlyFromWithinItself(t *testing.T) {
	const rows, pieceSize = 200_000, 1 << 20
	converse(t, "n\n"+strings.Repeat("1\n", rows), func(g *scripted.Guest) {
		if _, err := g.Ask("table", packed("a.csv", "{}")); err != nil {
			t.Error(err)
		}
		for offset, want := range map[int]int{0: pieceSize, pieceSize: 8*rows - pieceSize} {
			piece, err := g.Ask("column", "0 0 0 "+strconv.Itoa(offset))
			if err != nil || len(piece) != want {
				t.Errorf("at %d there are %d bytes, want %d: %v", offset, len(piece), want, err)
			}
		}
		outside := []string{"1 0 0 0", "0 1 0 0", "0 0 4 0", "0 0 3 0", "0 0 0 1600000", "0 0 0 18446744073709551615"}
		for _, request := range outside {
			if _, err := g.Ask("column", request); err == nil {
				t.Errorf("%q was answered", request)
			}
		}
	})
}

// Were the host not to heed the run's clock, each of these would keep it busy until the test timed out.
func TestATableMessageEndsWithTheRunsTime(t *testing.T) {
	var distinct strings.Builder
	for i := range 1_500_000 {
		distinct.WriteString("w" + strconv.Itoa(1_000_000+i) + "\n")
	}
	manyWords, err := json.Marshal(slices.Repeat([]string{"x0000000"}, 90_000))
	if err != nil {
		t.Fatal(err)
	}
	slowRows := strings.Repeat("1, \"x\n", 1<<20)

	for name, c := range map[string]struct{ text, options string }{
		"many missing words": {text: distinct.String(), options: `{"missing":` + string(manyWords) + `}`},
		"slow rows":          {text: slowRows, options: `{"delimiter":",","escape":" "}`},
		"slow rows to skip":  {text: slowRows, options: `{"delimiter":",","escape":" ","skip_rows":9999999}`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.args.Limits.Job.Memory = 512 << 20
			f.args.Limits.Job.Time = time.Second
			f.args.Limits.InputBytes = 1 << 30
			f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
				_, _ = g.Ask("table", packed("a.csv", c.options))
				return g.Spin()
			}
			f.run(pipeline.Request{Files: []pipeline.File{{Name: "a.csv", Data: []byte(c.text)}}}, engines.Timeout)
		})
	}
}
