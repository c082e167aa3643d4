package frame

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
)

func framed(kind Kind, fields ...string) []byte {
	var payload []byte
	for _, field := range fields {
		payload = append(payload, Pack([]byte(field))...)
	}
	return append(binary.LittleEndian.AppendUint32([]byte{byte(kind)}, uint32(len(payload))), payload...)
}

// A stream means the same however it is cut, and the collector keeps none of its bytes.
func FuzzStream(f *testing.F) {
	f.Add(slices.Concat(framed(Job), framed(Ask, "a", "b"), framed(Display, "text/plain", "x"), framed(Value, "[1]", "[1]", "0"), framed(Exit, "0")), uint8(2))
	f.Add(slices.Concat(framed(Error, "E", strings.Repeat("é", 30), "3", "", "1"), framed(Exit, "1"), []byte{byte(Ask), 0, 0, 0, 0xff, 1}), uint8(0))
	f.Fuzz(func(t *testing.T, sent []byte, size uint8) {
		take := func(size int) (o engines.Outcome, replies [][]byte) {
			echo := func(_ context.Context, _ string, request []byte) ([]byte, error) { return request, nil }
			c := NewCollector(engines.Job{Code: "1", Limits: limits, Ask: echo})
			s := NewStream(c)
			for piece := range slices.Chunk(slices.Clone(sent), size) {
				err := s.Take(t.Context(), piece, func(reply []byte) error { replies = append(replies, reply); return nil })
				if clear(piece); errors.Is(err, ErrMalformed) {
					break
				} else if err != nil {
					t.Fatal(err)
				}
			}
			return c.ExitedWith(c.outcome.ExitCode), replies
		}
		whole, wholeReplies := take(len(sent) + 1)
		if cut, cutReplies := take(int(size) + 1); !reflect.DeepEqual(whole, cut) || !reflect.DeepEqual(wholeReplies, cutReplies) {
			t.Fatalf("whole: %+v, %q\nin pieces: %+v, %q", whole, wholeReplies, cut, cutReplies)
		} else if wrong := withinLimits(whole); wrong != "" {
			t.Fatalf("%s: %+v", wrong, whole)
		}
		for _, reply := range wholeReplies {
			if _, err := Unpack(reply, 2); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// Each line is a name and a content. What is kept could be written into one folder, and
// nothing is dropped in silence.
func FuzzFiles(f *testing.F) {
	f.Add("a=1\nb/c=22\nb/d=")
	f.Add("a=1\na/b/c=2")
	f.Add("a=1\na/b=2\n../x=3\n/x\na=4\nbig=123456789012345678901")
	f.Fuzz(func(t *testing.T, script string) {
		files, lines := NewFiles(engines.Limits{WrittenBytes: 20, WrittenFiles: 3}), strings.Split(script, "\n")
		for _, line := range lines {
			name, content, _ := strings.Cut(line, "=")
			files.Begin(name)
			for piece := range slices.Chunk([]byte(content), 3) {
				files.Add(piece)
			}
		}
		all, complete := files.All()
		size, parts := 0, 0
		for i, file := range all {
			size, parts = size+len(file.Data), parts+1+strings.Count(file.Name, "/")
			sent := slices.Contains(lines, file.Name+"="+string(file.Data)) || len(file.Data) == 0 && slices.Contains(lines, file.Name)
			clash := slices.ContainsFunc(all[:i], func(earlier engines.File) bool { return strings.HasPrefix(file.Name+"/", earlier.Name+"/") })
			if !sent || clash || !fs.ValidPath(file.Name) || file.Name == "." || strings.Contains(file.Name, "\x00") {
				t.Fatalf("it kept %q", all)
			}
		}
		if size > 20 || len(all) > 3 || complete != (len(all) == len(lines)) {
			t.Fatalf("it kept %q, which is complete: %v", all, complete)
		} else if files.bytes <= 20 && len(files.names) > parts {
			t.Fatalf("refused names take memory: %v", files.names)
		}
	})
}
