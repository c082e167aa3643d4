package meter

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
)

// These tests write small programs as text. A program is its functions, separated by spaces and numbered
// from 0, where it starts. A function is its steps:
//
//	t   throw                   cN  call function N       iN  invoke function N
//	j   longjmp                 pN  call it by a pointer  vN  invoke it by a pointer that is not a constant
//	s   call the setjmp test    o   nothing, but puts the function outside the markers
//
// After each step, a function tells the host where it is, and what the stack pointer is.

const (
	maxFunctions = 6
	maxSteps     = 5
	frameSize    = 2
	stackTop     = 60
)

type step struct {
	kind   byte
	target int
}

type plan [][]step

// parsePlan skips what it does not understand, and any call that could be recursive.
func parsePlan(text string) plan {
	functions := strings.Split(text, " ")
	p := make(plan, min(len(functions), maxFunctions))
	for n := range p {
		for i, kind := range []byte(functions[n]) {
			s := step{kind: kind}
			if i+1 < len(functions[n]) {
				s.target = int(functions[n][i+1]) - '0'
			}
			isCall := strings.IndexByte("cpiv", kind) >= 0 && s.target > n && s.target < len(p)
			if len(p[n]) < maxSteps && (isCall || strings.IndexByte("tjso", kind) >= 0) {
				p[n] = append(p[n], s)
			}
		}
	}
	return p
}

func (p plan) has(n int, kinds string) bool {
	return slices.ContainsFunc(p[n], func(s step) bool { return strings.IndexByte(kinds, s.kind) >= 0 })
}

// A note is what a function tells the host.
type note struct{ function, step, stackPointer int }

const trapped = 'x'

// predict runs a function as a machine with real exceptions would. It returns 0, 't', 'j' or trapped.
func (p plan) predict(n, stackPointer int, notes *[]note) byte {
	stackPointer -= frameSize
	for i, s := range p[n] {
		var how byte
		switch s.kind {
		case 't', 'j':
			return s.kind
		case 'c', 'p', 'i', 'v':
			how = p.predict(s.target, stackPointer, notes)
		}
		isInvoke := s.kind == 'i' || s.kind == 'v'
		isStopped := isInvoke && (how == 't' || how == 'j' && p.has(n, "s"))
		if how != 0 && p.has(n, "o") && !p.has(n, "tjiv") {
			return trapped
		}
		if how != 0 && !isStopped {
			return how
		}
		*notes = append(*notes, note{function: n, step: i, stackPointer: stackPointer})
	}
	return 0
}

// These are the indexes of a plan's imports and of its first functions. The import that stays is among
// those that go, so that it has to be renumbered.
const (
	planThrow = iota
	planNote
	planInvoke
	planLongjmp
	planSetjmpTest
	planFirstMarker
	planFunctions
)

// These are a plan's types.
const (
	planVoid = iota
	planNoteType
	planInvokeType
	planFunctionType
)

// order returns the functions as the linker would lay them out, with -1 for the last marker.
func (p plan) order() []int {
	var inside, outside []int
	for n := range p {
		if p.has(n, "o") {
			outside = append(outside, n)
		} else {
			inside = append(inside, n)
		}
	}
	return slices.Concat(inside, []int{-1}, outside)
}

func (p plan) index(n int) int64 { return int64(planFunctions + slices.Index(p.order(), n)) }

func (p plan) body(n int) []byte {
	moveStack := func(op byte) []byte { return []byte{opGlobalGet, 0, opI32Const, frameSize, op, opGlobalSet, 0} }
	code := append([]byte{0}, moveStack(opI32Sub)...)
	for i, s := range p[n] {
		slot := byte(1 + s.target)
		code = append(code, map[byte][]byte{
			't': {opCall, planThrow},
			'j': {opCall, planLongjmp},
			's': {opCall, planSetjmpTest},
			'c': {opCall, byte(p.index(s.target)), opDrop},
			'p': {opI32Const, slot, opCallIndirect, planFunctionType, 0, opDrop},
			'i': {opI32Const, slot, opCall, planInvoke, opDrop},
			'v': {opI32Const, slot, opI32Const, 0, opI32Add, opCall, planInvoke, opDrop},
		}[s.kind]...)
		code = append(code, opI32Const, byte(n), opI32Const, byte(i), opGlobalGet, 0, opCall, planNote)
	}
	return slices.Concat(code, moveStack(opI32Add), []byte{opI32Const, 1, opEnd})
}

// usesPointerTo is false of a function that is only called by name. Its slot holds a marker instead.
func (p plan) usesPointerTo(n int) bool {
	return slices.ContainsFunc(slices.Concat(p...), func(s step) bool {
		return s.target == n && strings.IndexByte("piv", s.kind) >= 0
	})
}

func (p plan) assemble() sections {
	empty := []byte{0, opEnd}
	functionTypes := []int64{planVoid, planVoid}
	code := appendVector(appendVector([]byte{byte(len(p) + 3)}, empty), empty)
	for _, n := range p.order() {
		if n < 0 {
			functionTypes = append(functionTypes, planVoid)
			code = appendVector(code, empty)
			continue
		}
		functionTypes = append(functionTypes, planFunctionType)
		code = appendVector(code, p.body(n))
	}
	inTable := slices.Repeat([]int64{planFirstMarker}, len(p))
	for n := range p {
		if p.usesPointerTo(n) {
			inTable[n] = p.index(n)
		}
	}

	const i32 = string(rune(typeI32))
	types := []byte{4}
	for _, s := range []signature{{}, {parameters: i32 + i32 + i32}, {parameters: i32, results: i32}, {results: i32}} {
		types = appendType(types, s)
	}
	imports := appendImport([]byte{4}, throwImport, planVoid)
	imports = appendImport(imports, imported{module: "env", name: "note"}, planNoteType)
	imports = appendImport(imports, imported{module: "env", name: "invoke_i"}, planInvokeType)
	imports = appendImport(imports, longjmpImport, planVoid)

	return sections{
		typeSection:     types,
		importSection:   imports,
		functionSection: appendIndexes(nil, functionTypes),
		tableSection:    {1, typeFuncRef, 0, maxFunctions + 1},
		memorySection:   {1, 0, 1},
		globalSection:   {1, typeI32, mutable, opI32Const, stackTop, opEnd},
		exportSection: encodeExports([]export{
			{name: "f", index: p.index(0)},
			{name: setjmpTest, index: planSetjmpTest},
			{name: firstMarker, index: planFirstMarker},
			{name: lastMarker, index: p.index(-1)},
		}),
		elementSection: appendIndexes([]byte{1, 0, opI32Const, 1, opEnd}, inTable),
		codeSection:    code,
	}
}

// checkPlan runs the program twice in one instance, so that nothing may be left over from the first time.
// It reports whether the program traps.
func checkPlan(t *testing.T, text string) bool {
	p := parsePlan(text)
	var want, got []note
	wantTrap := p.predict(0, stackTop, &want) != 0

	metered, _, err := rewriteFor("arm64", p.assemble().join())
	if err != nil {
		t.Fatal(err)
	}
	if left := unchecked(metered); len(left) > 0 {
		t.Errorf("%q: these go unchecked: %v", text, left)
	}
	runtime := newRuntime(t, func(context.Context) {})
	record := func(function, step, stackPointer uint32) {
		got = append(got, note{function: int(function), step: int(step), stackPointer: int(stackPointer)})
	}
	_, err = runtime.NewHostModuleBuilder("env").NewFunctionBuilder().WithFunc(record).Export("note").
		Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	instance, err := runtime.Instantiate(t.Context(), metered)
	if err != nil {
		t.Fatal(err)
	}

	for range 2 {
		got = nil
		_, err = instance.ExportedFunction("f").Call(t.Context())
		if !slices.Equal(got, want) || wantTrap != trapsWith(err, "unreachable") || wantTrap != (err != nil) {
			t.Fatalf("%q: want %v and a trap (%v), got %v and %v", text, want, wantTrap, got, err)
		}
		if wantTrap {
			break
		}
	}
	return wantTrap
}

var plans = []struct {
	name, text string
	traps      bool
}{
	{name: "nothing thrown", text: "i1v1c1p1 s"},
	{name: "caught", text: "i1v1 c2 p3 t"},
	{name: "caught, and another thrown", text: "i1 i2t t"},
	{name: "caught below code that is outside", text: "i1 op2c2 i3 t"},
	{name: "a longjmp passes a try", text: "si1v1 i2 v3 j"},
	{name: "a throw in a function outside", text: "i1 ot"},
	{name: "uncaught", text: "c1 t", traps: true},
	{name: "a longjmp with no setjmp", text: "i1 j", traps: true},
	{name: "into a direct call outside", text: "i1 oc2 t", traps: true},
	{name: "into a call by a pointer outside", text: "i1 op2 t", traps: true},
	{name: "a longjmp into a call outside", text: "si1 op2 j", traps: true},
	{name: "outside calls what was just invoked", text: "oc1p2 i2 t", traps: true},
	{name: "outside calls what was just called by a pointer", text: "oc1c2 v2 t", traps: true},
}

func TestUnwindingStopsAtAnInvokeOrTraps(t *testing.T) {
	for _, c := range plans {
		t.Run(c.name, func(t *testing.T) {
			if traps := checkPlan(t, c.text); traps != c.traps {
				t.Errorf("whether it traps: want %v, got %v", c.traps, traps)
			}
		})
	}
}

func FuzzUnwinding(f *testing.F) {
	for _, c := range plans {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkPlan(t, text) })
}

func TestOnlyCodeThatMayUnwindGetsChecks(t *testing.T) {
	p := parsePlan("i1c2p3 t c4 oc1p1 s")
	s := p.assemble()
	if err := lowerUnwinding(s); err != nil {
		t.Fatal(err)
	}
	for n, wantSame := range []bool{false, false, true, true, true} {
		renumbered := bytes.ReplaceAll(p.body(n), []byte{opCall, planNote}, []byte{opCall, 0})
		if isSame := bytes.Contains(s[codeSection], renumbered); isSame != wantSame {
			t.Errorf("whether function %d is as it was: want %v, got %v", n, wantSame, isSame)
		}
	}

	plain := module(indirect(2), nil)
	s, _ = splitSections(plain)
	if err := lowerUnwinding(s); err != nil || !bytes.Equal(s.join(), plain) {
		t.Errorf("a module that does not unwind has changed: %v", err)
	}
}

func TestWhatCannotBeLoweredIsRefused(t *testing.T) {
	for want, damage := range map[string]func(sections){
		"not a stack pointer": func(s sections) { s[globalSection][2] = 0 },
		"is in the table":     func(s sections) { s[elementSection][len(s[elementSection])-1] = planInvoke },
		"start at slot 0":     func(s sections) { s[elementSection][3] = 0 },
		"has the wrong type":  func(s sections) { s[importSection][len(s[importSection])-1] = planInvokeType },
		"unknown global 1": func(s sections) {
			s[codeSection] = bytes.ReplaceAll(s[codeSection], []byte{opGlobalSet, 0}, []byte{opGlobalSet, 1})
		},
	} {
		s := parsePlan("i1 t").assemble()
		damage(s)
		if _, _, err := Rewrite(s.join()); !trapsWith(err, want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// Whatever it is given, Rewrite either refuses it or leaves nothing in it that could go on unchecked.
func FuzzRewrite(f *testing.F) {
	for _, c := range plans {
		f.Add(parsePlan(c.text).assemble().join())
	}
	f.Add(module(vectorLoop(), fill(100), indirect(1)))
	f.Fuzz(func(t *testing.T, original []byte) {
		_, _, _ = rewriteFor("amd64", original)
		metered, _, err := rewriteFor("arm64", original)
		if err != nil {
			return
		}
		if left := unchecked(metered); len(left) > 0 {
			t.Errorf("these go unchecked: %v", left)
		}
	})
}
