package meter

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
)

// module has functions of type () -> (), each with one local, and all in its table from
// slot 1 on. It exports the first.
func module(bodies ...[]byte) []byte {
	n := byte(len(bodies))
	code, elements := []byte{n}, []byte{1, 0, opI32Const, 1, opEnd, n}
	for i, body := range bodies {
		code, elements = appendVector(code, slices.Concat([]byte{1, 1, typeI32}, body, []byte{opEnd})), append(elements, byte(i))
	}
	out := []byte(header)
	for _, section := range [][]byte{
		{typeSection, 1, typeFunc, 0, 0}, {importSection, 0}, append([]byte{functionSection, n}, make([]byte, n)...),
		{tableSection, 1, 0x70, 0, n + 1}, {memorySection, 1, 0, 1}, {globalSection, 1, typeI32, 1, opI32Const, 0, opEnd},
		{exportSection, 1, 1, 'f', externFunc, 0}, append([]byte{elementSection}, elements...), append([]byte{codeSection}, code...),
	} {
		out = appendVector(append(out, section[0]), section[1:])
	}
	return out
}

const blockEmpty = 0x40

var errTicked = errors.New("ticked")

func call(t *testing.T, original []byte) error {
	t.Helper()
	rewritten, _, err := Rewrite(original)
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	runtime := wazero.NewRuntime(ctx)
	defer runtime.Close(ctx)
	bulk := func(context.Context, uint32, uint32, uint32) { panic(errTicked) }
	_, err = runtime.NewHostModuleBuilder(Module).
		NewFunctionBuilder().WithFunc(func() { panic(errTicked) }).Export(Tick).
		NewFunctionBuilder().WithFunc(bulk).Export(Copy).
		NewFunctionBuilder().WithFunc(bulk).Export(Fill).Instantiate(ctx)
	if err != nil {
		t.Fatal(err)
	}
	instance, err := runtime.Instantiate(ctx, rewritten)
	if err != nil {
		t.Fatal(err)
	}
	_, err = instance.ExportedFunction("f").Call(ctx)
	return err
}

func indirect(slot byte) []byte { return []byte{opI32Const, slot, opCallIndirect, 0, 0} }

func TestEveryWayToGoOnCallsTheHost(t *testing.T) {
	fill := func(size int64) []byte {
		return append(appendSigned([]byte{opI32Const, 0, opI32Const, 0, opI32Const}, size), opMisc, opMemoryFill-misc, 0)
	}
	for name, bodies := range map[string][][]byte{
		"a loop":                {{opLoop, blockEmpty, opBr, 0, opEnd}},
		"a loop by a table":     {{opLoop, blockEmpty, opI32Const, 0, opBrTable, 0, 0, opEnd}},
		"recursion":             {{opCall, 0}},
		"mutual recursion":      {{opCall, 1}, {opCall, 2}, {opCall, 1}},
		"recursion by pointers": {indirect(2), indirect(3), indirect(2)},
		"a big fill":            {fill(1 << 30)},
		"many small fills":      {slices.Repeat(fill(1<<16), 20)},
	} {
		if err := call(t, module(bodies...)); !errors.Is(err, errTicked) {
			t.Errorf("%s: %.100v", name, err)
		}
	}
}

func TestTheTableWorksAsBefore(t *testing.T) {
	const unreachable = 0
	for slot, want := range map[byte]string{0: "invalid table access", 2: "", 3: "unreachable", 4: "", 5: "invalid table access"} {
		err := call(t, module(indirect(slot), nil, []byte{unreachable}, nil))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("slot %d: want %q, got %v", slot, want, err)
		}
	}
}

func TestWhatMightEvadeTheMeterIsRefused(t *testing.T) {
	for name, body := range map[string][]byte{
		"a tail call":     {0x12, 0},
		"an exception":    {0x08, 0},
		"an atomic wait":  {0xfe, 1, 2, 0},
		"table.fill":      {opMisc, 17, 0},
		"table.set":       {opTableSet, 0},
		"the fuel global": {opI32Const, 0, opGlobalSet, 1},
	} {
		if _, _, err := Rewrite(module(body)); err == nil {
			t.Errorf("%s was let through", name)
		}
	}
}

func TestSharedChecksKeepTheBounds(t *testing.T) {
	// The module has one page, and the rewritten one a spare.
	access := func(address int64, offsets ...int) (body []byte) {
		body = append(appendSigned([]byte{opI32Const}, address), opLocalSet, 0)
		for _, offset := range offsets {
			body = append(appendUnsigned(append(body, opLocalGet, 0, opI64Load, 0), offset), opDrop)
		}
		return body
	}
	for name, c := range map[string]struct {
		body  []byte
		traps bool
	}{
		"the last bytes":                   {access(pageSize-8, 0), false},
		"the last bytes, then a far field": {append(access(pageSize-8, 0), access(0, nearby)...), false},
		"past the spare page":              {access(2*pageSize-7, 0), true},
		"a field past it":                  {access(2*pageSize-16, 0, 9), true},
		"a huge offset":                    {access(0, 0, 1<<30), true},
		"a pointer that has changed":       {append(access(0, 8), access(1<<30, 0)...), true},
		"the top of the address space":     {access(-8, 0, 16), true},
	} {
		err := call(t, module(c.body))
		if c.traps != (err != nil) || c.traps && !strings.Contains(err.Error(), "out of bounds memory access") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
