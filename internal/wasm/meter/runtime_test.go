package meter

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// This file reads modules by the specification, and shares no code with the rewriter.

type cursor []byte

func (c *cursor) take(n int) (taken cursor) {
	taken, *c = (*c)[:n], (*c)[n:]
	return taken
}

// number skips a signed integer as well as it reads an unsigned one.
func (c *cursor) number() int {
	value, _ := binary.Uvarint(*c)
	c.take(1 + slices.IndexFunc(*c, func(b byte) bool { return b < 0x80 }))
	return int(value)
}

type word struct{ op, arg int }

func words(body cursor) (code []word) {
	for range body.number() {
		body.number()
		body.take(1)
	}
	for len(body) > 0 {
		w := word{op: int(body.take(1)[0])}
		switch op := w.op; {
		case op == 0x0e:
			for range body.number() + 1 {
				body.number()
			}
		case op == 0x11, op >= 0x28 && op <= 0x3e:
			body.number()
			body.number()
		case op >= 0x02 && op <= 0x04, op == 0x0c, op == 0x0d, op == 0x10, op >= 0x20 && op <= 0x26, op >= 0x3f && op <= 0x42, op == 0xd2:
			w.arg = body.number()
		case op == 0x43, op == 0x44:
			body.take(4 << (op - 0x43))
		case op == 0xfc:
			w.arg = body.number()
			body.take(map[int]int{10: 2, 11: 1}[w.arg])
		}
		if code = append(code, w); len(code) > 1 && w.op == 0x21 && code[len(code)-2] == (word{0x20, w.arg}) {
			code = code[:len(code)-2] // a local that is set to itself
		}
	}
	return code
}

// unchecked counts, by kind, the ways in which a module could go on without burning fuel.
func unchecked(module []byte) map[string]int {
	sections := map[byte]cursor{}
	for c := cursor(module[8:]); len(c) > 0; {
		id := c.take(1)[0]
		sections[id] = c.take(c.number())
	}
	importing, globals, bodies := sections[2], sections[6], sections[10]
	imports, functions := importing.number(), bodies.number()
	fuel := globals.number() - 3
	calls, refuel, firstHelper := fuel+1, word{0x10, imports + functions - 6}, functions-6
	lower := func(global int, then ...word) []word {
		return append([]word{{0x23, global}, {0x41, 1}, {0x6b, 0}, {0x24, global}, {0x23, global}, {0x41, 0}}, then...)
	}
	orElse := []word{{0x4e, 0}, {0x04, 0x40}, {0x05, 0}}
	loopHead := append([]word{{0x02, 0x40}}, lower(fuel, word{0x48, 0}, word{0x0d, 0})...)
	loopTail := []word{{0x0c, 2}, {0x0b, 0}, refuel, {0x0c, 0}}
	prologue, counted := append(lower(fuel, orElse...), refuel), lower(calls, orElse...)
	starts := func(code, pattern []word) bool {
		return len(code) >= len(pattern) && slices.Equal(code[:len(pattern)], pattern)
	}

	found, callees, callers := map[string]int{}, make([][]int, functions), make([]int, functions)
	for f := range functions {
		code, open := words(bodies.take(bodies.number())), []int{0}
		for i, w := range code {
			before := func(n int) []word { return code[max(0, i-n):] }
			switch w.op {
			case 0x02, 0x03, 0x04:
				open = append(open, i)
			case 0x0b:
				first := open[len(open)-1]
				if open = open[:len(open)-1]; len(open) > 0 && code[first].op == 0x03 && (!starts(code[first+1:], loopHead) || !starts(before(4), loopTail)) {
					found["a loop"]++
				}
			case 0x10:
				if w.arg >= imports && !starts(code, prologue) {
					callees[f] = append(callees[f], w.arg-imports)
					callers[w.arg-imports]++
				}
			case 0x11:
				if !starts(before(len(counted)+3), counted) || code[i-2] != (word{0x10, refuel.arg + 3}) {
					found["a call through the table"]++
				}
			case 0x24:
				if w.arg >= fuel && f < firstHelper && !starts(before(3), lower(w.arg)) {
					found["a write to the fuel"]++
				}
			case 0xfc:
				if w.arg > 7 && f < firstHelper {
					found["a bulk instruction"]++
				}
			}
		}
	}

	// Take away functions that nothing calls. Any that are left are in a cycle, or behind one.
	var free []int
	for f, n := range callers {
		if n == 0 {
			free = append(free, f)
		}
	}
	for i := 0; i < len(free); i++ {
		for _, callee := range callees[free[i]] {
			if callers[callee]--; callers[callee] == 0 {
				free = append(free, callee)
			}
		}
	}
	if len(free) < functions {
		found["a cycle of calls"] = functions - len(free)
	}
	return found
}

func TestTheRealRuntimeIsMetered(t *testing.T) {
	runtime, err := cpython.Base.Open(testenv.Runtime())
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.Close()
	original, err := fs.ReadFile(runtime, "python.wasm")
	if err != nil {
		t.Fatal(err)
	}
	rewritten, _, err := Rewrite(original)
	if err != nil {
		t.Fatal(err)
	}
	if found := unchecked(rewritten); len(found) > 0 {
		t.Errorf("these go unchecked: %v", found)
	}
	found := unchecked(original)
	for _, kind := range []string{"a loop", "a call through the table", "a bulk instruction", "a cycle of calls"} {
		if found[kind] < 100 {
			t.Errorf("before the rewrite, %s was found only %d times", kind, found[kind])
		}
	}
	t.Log("before the rewrite:", found)
}

func TestOnlyListedInstructionsAreKnown(t *testing.T) {
	var known []string
	try := func(op ...byte) {
		// Zeros do as any immediate, and as instructions.
		if _, _, err := Rewrite(module(append(op, make([]byte, 9)...))); err == nil || !strings.Contains(err.Error(), "unknown instruction") {
			known = append(known, fmt.Sprintf("%x", op))
		}
	}
	for op := range 256 {
		if op != 0xfc {
			try(byte(op))
		}
	}
	for op := range 128 {
		try(0xfc, byte(op))
	}
	// WebAssembly 1.0, sign extension, saturating conversions, memory.copy and memory.fill.
	want := strings.Fields("00 01 02 03 04 05 0b 0c 0d 0e 0f 10 11 1a 1b 20 21 22 23 24")
	for op := 0x28; op <= 0xc4; op++ {
		want = append(want, fmt.Sprintf("%x", op))
	}
	if want = append(want, strings.Fields("fc00 fc01 fc02 fc03 fc04 fc05 fc06 fc07 fc0a fc0b")...); !slices.Equal(known, want) {
		t.Errorf("want %v, got %v", want, known)
	}
}
