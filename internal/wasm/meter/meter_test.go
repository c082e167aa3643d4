package meter

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// module has functions of type () -> (), each with one local, and all in its table from
// slot 1 on. It exports the first.
func module(bodies ...[]byte) []byte {
	return moduleOfType([]byte{typeFunc, 0, 0}, typeI32, bodies...)
}

// moduleOfType is module for functions, and locals, of other types.
func moduleOfType(functionType []byte, localType byte, bodies ...[]byte) []byte {
	count := byte(len(bodies))
	code := []byte{count}
	elements := []byte{1, 0, opI32Const, 1, opEnd, count}
	for i, body := range bodies {
		code = appendVector(code, slices.Concat([]byte{1, 1, localType}, body, []byte{opEnd}))
		elements = append(elements, byte(i))
	}

	return sections{
		typeSection:     append([]byte{1}, functionType...),
		importSection:   {0},
		functionSection: appendVector(nil, make([]byte, count)),
		tableSection:    {1, typeFuncRef, 0, count + 1},
		memorySection:   {1, 0, 1},
		globalSection:   {1, typeI32, mutable, opI32Const, 0, opEnd},
		exportSection:   {1, 1, 'f', externFunc, 0},
		elementSection:  elements,
		codeSection:     code,
	}.join()
}

const blockEmpty = 0x40

var errTicked = errors.New("ticked")

// rewritten returns the module's first function, metered. Any call of the host ends it with errTicked.
func rewritten(t *testing.T, original []byte) api.Function {
	t.Helper()
	metered, _, err := Rewrite(original)
	if err != nil {
		t.Fatal(err)
	}
	return instantiate(t, metered)
}

// newRuntime offers the meter's imports. A big copy or fill ends the guest with errTicked.
func newRuntime(t *testing.T, tick func(context.Context)) wazero.Runtime {
	t.Helper()
	runtime := newCompactingRuntime(t)
	t.Cleanup(func() { _ = runtime.Close(context.WithoutCancel(t.Context())) })

	bulk := func(context.Context, uint32, uint32, uint32) { panic(errTicked) }
	_, err := runtime.NewHostModuleBuilder(Module).
		NewFunctionBuilder().WithFunc(tick).Export(Tick).
		NewFunctionBuilder().WithFunc(bulk).Export(Copy).
		NewFunctionBuilder().WithFunc(bulk).Export(Fill).
		Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return runtime
}

func instantiate(t *testing.T, metered []byte) api.Function {
	t.Helper()
	runtime := newRuntime(t, func(context.Context) { panic(errTicked) })
	instance, err := runtime.Instantiate(t.Context(), metered)
	if err != nil {
		t.Fatal(err)
	}
	return instance.ExportedFunction("f")
}

func call(t *testing.T, original []byte) error {
	t.Helper()
	_, err := rewritten(t, original).Call(t.Context())
	return err
}

// trapsWith reports whether the error has the text in it. The empty text stands for no error.
func trapsWith(err error, text string) bool {
	if text == "" {
		return err == nil
	}
	return err != nil && strings.Contains(err.Error(), text)
}

func indirect(slot byte) []byte { return []byte{opI32Const, slot, opCallIndirect, 0, 0} }

func fill(size int64) []byte {
	code := appendSigned([]byte{opI32Const, 0, opI32Const, 0, opI32Const}, size)
	return append(code, opMisc, opMemoryFill-misc, 0)
}

// vectorLoop returns a loop for ever, which has a vector as its result.
func vectorLoop() []byte {
	const load, add = 0x00, 0x6e
	loadVector := []byte{opI32Const, 0, opSIMD, load, 0, 0}
	return slices.Concat([]byte{opLoop, typeV128}, loadVector, loadVector, []byte{opSIMD, add, opBr, 0, opEnd, opDrop})
}

func TestEveryWayToGoOnCallsTheHost(t *testing.T) {
	for name, bodies := range map[string][][]byte{
		"a loop":                {{opLoop, blockEmpty, opBr, 0, opEnd}},
		"a loop by a table":     {{opLoop, blockEmpty, opI32Const, 0, opBrTable, 0, 0, opEnd}},
		"a loop of vectors":     {vectorLoop()},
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
	for slot, want := range map[byte]string{
		0: "invalid table access",
		2: "",
		3: "unreachable",
		4: "",
		5: "invalid table access",
	} {
		err := call(t, module(indirect(slot), nil, []byte{opUnreachable}, nil))
		if !trapsWith(err, want) {
			t.Errorf("slot %d: want %q, got %v", slot, want, err)
		}
	}
}

func TestWhatMightEvadeTheMeterIsRefused(t *testing.T) {
	for name, body := range map[string][]byte{
		"a tail call":     {0x12, 0},
		"an exception":    {0x08, 0},
		"an atomic wait":  {0xfe, 1, 2, 0},
		"relaxed SIMD":    {opSIMD, 0x80, 2},
		"table.fill":      {opMisc, 17, 0},
		"table.set":       {opTableSet, 0},
		"the fuel global": {opI32Const, 0, opGlobalSet, 1},
	} {
		if _, _, err := Rewrite(module(body)); err == nil {
			t.Errorf("%s was let through", name)
		}
	}
}

// loads returns code that puts the address in a local, and loads from each offset.
func loads(address int64, offsets ...int) []byte {
	code := appendSigned([]byte{opI32Const}, address)
	code = append(code, opLocalSet, 0)
	for _, offset := range offsets {
		code = append(code, opLocalGet, 0, opI64Load, 0)
		code = appendUnsigned(code, offset)
		code = append(code, opDrop)
	}
	return code
}

// vectorStore returns code that puts the address in a local, loads from it, and stores a vector at the offset.
func vectorStore(address int64, offset int) []byte {
	const splat, store = 0x11, 0x0b
	code := append(loads(address, 0), opLocalGet, 0, opI32Const, 0, opSIMD, splat, opSIMD, store, 0)
	return appendUnsigned(code, offset)
}

// The module has one page, and the rewritten one a spare.
func TestSharedChecksKeepTheBounds(t *testing.T) {
	const outside = "out of bounds memory access"
	for name, c := range map[string]struct {
		body []byte
		trap string
	}{
		"the last bytes":                    {body: loads(pageSize-8, 0)},
		"the last bytes, then a far field":  {body: append(loads(pageSize-8, 0), loads(0, maxFieldOffset)...)},
		"the last vector":                   {body: vectorStore(pageSize-16, 0)},
		"the last bytes, then a far vector": {body: append(loads(pageSize-8, 0), vectorStore(0, maxFieldOffset)...)},
		"a vector past the spare page":      {body: vectorStore(2*pageSize-24, 9), trap: outside},
		"past the spare page":               {body: loads(2*pageSize-7, 0), trap: outside},
		"a field past it":                   {body: loads(2*pageSize-16, 0, 9), trap: outside},
		"a huge offset":                     {body: loads(0, 0, 1<<30), trap: outside},
		"a pointer that has changed":        {body: append(loads(0, 8), loads(1<<30, 0)...), trap: outside},
		"the top of the address space":      {body: loads(-8, 0, 16), trap: outside},
	} {
		if err := call(t, module(c.body)); !trapsWith(err, c.trap) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
