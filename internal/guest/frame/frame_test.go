package frame

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mayfly-sandbox/mayfly/engines"
)

var limits = engines.Limits{Value: 40, Displays: 2, DisplayBytes: 40}

// withinLimits returns what is wrong with the outcome, if anything is.
func withinLimits(o engines.Outcome) string {
	shown := 0
	for _, d := range o.Displays {
		shown += len(d.Data)
	}
	switch v, e := o.Value, o.Exception; {
	case len(o.Displays) > 2 || shown > 40:
		return "displays"
	case v != nil && (len(v.Text) > 40 || len(v.JSON) > 40 || v.JSON != nil && !json.Valid(v.JSON)):
		return "value"
	case e != nil && (len(e.Message) > 40 || len(e.Traceback) > 40 || len(e.Type) > maxName || e.Line < 0):
		return "exception"
	case (o.Status == engines.Success) != (e == nil && o.ExitCode == 0), o.ExitCode < 0, o.ExitCode > 255:
		return "status"
	}
	return ""
}

func TestForgedFramesStayWithinLimits(t *testing.T) {
	field := rapid.SampledFrom([]string{"", "0", "1", "-1", "256", "text/plain", "text/x", "[1]", "[", "\xff", `"` + strings.Repeat("é", 21) + `"`, strings.Repeat("9", 300)})
	rapid.Check(t, func(t *rapid.T) {
		c := NewCollector(engines.Job{Limits: limits})
		for range rapid.IntRange(0, 30).Draw(t, "frames") {
			kind := Kind(rapid.IntRange(0, 7).Draw(t, "kind"))
			var fields [][]byte
			for range fieldCounts[kind] {
				fields = append(fields, []byte(field.Draw(t, "field")))
			}
			if _, err := c.Accept(context.Background(), kind, Pack(fields...)); err != nil && !errors.Is(err, ErrMalformed) {
				t.Fatal(err)
			}
		}
		if wrong := withinLimits(c.ExitedWith(c.outcome.ExitCode)); wrong != "" {
			t.Fatalf("%s: %+v", wrong, c.ExitedWith(c.outcome.ExitCode))
		}
	})
}

func FuzzFrame(f *testing.F) {
	f.Add(uint32(Value), Pack([]byte("1"), []byte("1"), nil))
	f.Add(uint32(Error), Pack(nil, nil, []byte("3"), nil, nil))
	f.Add(uint32(Exit), []byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, kind uint32, payload []byte) {
		c := NewCollector(engines.Job{Limits: limits})
		_, _ = c.Accept(t.Context(), Kind(kind), payload)
		if wrong := withinLimits(c.ExitedWith(0)); wrong != "" {
			t.Fatal(wrong)
		}
	})
}

func TestForgedFilesStayWithinLimits(t *testing.T) {
	name := rapid.SampledFrom([]string{"a", "b", "a/b", "a/b/c", "../x", "/x", "", ".", "a//b", "\xff", "n\x00"})
	rapid.Check(t, func(t *rapid.T) {
		files := NewFiles(engines.Limits{WrittenBytes: 20, WrittenFiles: 2})
		t.Repeat(map[string]func(*rapid.T){
			"begin": func(t *rapid.T) { files.Begin(name.Draw(t, "name")) },
			"add":   func(t *rapid.T) { files.Add(make([]byte, rapid.IntRange(0, 9).Draw(t, "size"))) },
		})
		all, _ := files.All()
		size := 0
		for i, f := range all {
			size += len(f.Data)
			if !fs.ValidPath(f.Name) || i > 0 && strings.HasPrefix(f.Name+"/", all[i-1].Name+"/") || i >= 2 || size > 20 {
				t.Fatalf("%q", all)
			}
		}
	})
}

func TestAStreamSkipsADisplayThatIsTooLongToHold(t *testing.T) {
	c := NewCollector(engines.Job{Limits: limits})
	s := NewStream(c)
	pieces := [][]byte{{byte(Display), 0, 0}, {0, 8}}
	for range 128 {
		pieces = append(pieces, make([]byte, 1<<20))
	}
	for _, piece := range append(pieces, []byte{byte(Exit), 5, 0, 0, 0, 1, 0}, []byte{0, 0, '0'}) {
		if err := s.Take(t.Context(), piece, nil); err != nil || len(s.held) > 16 {
			t.Fatalf("it holds %d bytes: %v", len(s.held), err)
		}
	}
	if o := c.Finished(); o.Status != engines.Success || len(o.Truncated) != 1 {
		t.Errorf("%+v", o)
	}
}
