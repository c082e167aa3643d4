package frame

import (
	"context"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// header returns the start of a frame whose payload has the size.
func header(kind Kind, size int) []byte {
	return binary.LittleEndian.AppendUint32([]byte{byte(kind)}, uint32(size))
}

func framed(kind Kind, fields ...string) []byte {
	var payload []byte
	for _, field := range fields {
		payload = append(payload, Pack([]byte(field))...)
	}
	return append(header(kind, len(payload)), payload...)
}

func TestAStreamSkipsADisplayThatIsTooLongToHold(t *testing.T) {
	display := header(Display, 128<<20)
	pieces := [][]byte{display[:3], display[3:]}
	for range 128 {
		pieces = append(pieces, make([]byte, 1<<20))
	}
	exit := framed(Exit, "0")
	pieces = append(pieces, exit[:7], exit[7:])

	collector := NewCollector(engines.Job{Limits: limits})
	stream := NewStream(collector)
	for _, piece := range pieces {
		err := stream.Take(t.Context(), piece, nil)
		if err != nil || len(stream.held) > 16 {
			t.Fatalf("it holds %d bytes: %v", len(stream.held), err)
		}
	}

	outcome := collector.Finished()
	if outcome.Status != engines.Success || len(outcome.Truncated) != 1 {
		t.Errorf("%+v", outcome)
	}
}

// takeInPieces gives a new stream the bytes in pieces of a size, and overwrites each afterwards.
func takeInPieces(t *testing.T, sent []byte, size int) (outcome engines.Outcome, replies [][]byte) {
	echo := func(_ context.Context, _ string, request []byte) ([]byte, error) { return request, nil }
	keepReply := func(reply []byte) error {
		replies = append(replies, reply)
		return nil
	}

	collector := NewCollector(engines.Job{Code: "1", Limits: limits, Ask: echo})
	stream := NewStream(collector)
	for piece := range slices.Chunk(slices.Clone(sent), size) {
		err := stream.Take(t.Context(), piece, keepReply)
		clear(piece)
		if errors.Is(err, ErrMalformed) {
			break
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return collector.ExitedWith(collector.outcome.ExitCode), replies
}

// A stream means the same however it is cut, and the collector keeps none of its bytes.
func FuzzStream(f *testing.F) {
	f.Add(slices.Concat(
		framed(Job),
		framed(Ask, "a", "b"),
		framed(Display, "text/plain", "x"),
		framed(Value, "[1]", "[1]", "0"),
		framed(Exit, "0"),
	), uint8(2))
	f.Add(slices.Concat(
		framed(Error, "E", strings.Repeat("é", 30), "3", "", "1"),
		framed(Exit, "1"),
		[]byte{byte(Ask), 0, 0, 0, 0xff, 1},
	), uint8(0))

	f.Fuzz(func(t *testing.T, sent []byte, size uint8) {
		whole, wholeReplies := takeInPieces(t, sent, len(sent)+1)
		cut, cutReplies := takeInPieces(t, sent, int(size)+1)
		if !reflect.DeepEqual(whole, cut) || !reflect.DeepEqual(wholeReplies, cutReplies) {
			t.Fatalf("whole: %+v, %q\nin pieces: %+v, %q", whole, wholeReplies, cut, cutReplies)
		}
		if wrong := wrongPart(whole); wrong != "" {
			t.Fatalf("%s: %+v", wrong, whole)
		}
		for _, reply := range wholeReplies {
			if _, err := Unpack(reply, 2); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// A request is the longest frame that a stream holds. It is held once, and copied once for the job's Ask.
func TestTheLongestRequestIsHeldTwiceAtMost(t *testing.T) {
	const size = engines.MaxRequest
	asked := 0
	collector := NewCollector(engines.Job{Ask: func(_ context.Context, _ string, request []byte) ([]byte, error) {
		asked += len(request)
		return nil, nil
	}})
	stream := NewStream(collector)
	sent := framed(Ask, "name", strings.Repeat("x", size))

	testenv.CapHeap(t, 2*size+size/2)
	for piece := range slices.Chunk(sent, 1<<20) {
		if err := stream.Take(t.Context(), piece, func([]byte) error { return nil }); err != nil {
			t.Fatal(err)
		}
	}
	if asked != size {
		t.Errorf("%d bytes were asked", asked)
	}
}
