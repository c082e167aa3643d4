package meter

import (
	"fmt"
	"slices"
	"strings"
)

// These are the imports that start unwinding.
var (
	throwImport   = imported{module: "unwind", name: "throw"}
	longjmpImport = imported{module: "unwind", name: "longjmp"}
)

// invokes is true of the imports that take a function pointer and its arguments, and call it. The
// compiler names one for each signature.
func (i imported) invokes() bool { return i.module == "env" && strings.HasPrefix(i.name, "invoke_") }

// unwinds is true of the imports that are replaced with stubs.
func (i imported) unwinds() bool { return i == throwImport || i == longjmpImport || i.invokes() }

// defineStubs makes a function for each import that has to do with unwinding.
func (l *lowering) defineStubs() error {
	for index, function := range l.imports {
		s := l.types[l.importTypes[index]]
		switch {
		case !function.unwinds():
			continue
		case function == throwImport && s == signature{}:
			l.stubs[int64(index)] = l.defineStart(byThrow)
		case function == longjmpImport && s == signature{}:
			l.stubs[int64(index)] = l.defineStart(byLongjmp)
		case function.invokes() && s.parameters != "" && s.parameters[0] == typeI32:
			l.stubs[int64(index)] = l.defineInvoke(s)
		default:
			return fmt.Errorf("the import %q has the wrong type", function.name)
		}
	}
	return nil
}

func (l *lowering) defineStart(how int64) *function {
	f := new(function)
	f.emit(i32(how), with(opGlobalSet, l.global(unwinding)))
	return f
}

// defineInvoke makes only the call. It is the stub's callers that stop the unwinding.
func (l *lowering) defineInvoke(s signature) *function {
	callee := invokedBy(s)
	if !slices.Contains(l.types, callee) {
		l.types = append(l.types, callee)
	}

	f := &function{parameters: len(s.parameters)}
	for parameter := 1; parameter < f.parameters; parameter++ {
		f.emit(with(opLocalGet, int64(parameter)))
	}
	f.emit(with(opLocalGet, 0), with(opCallIndirect, int64(slices.Index(l.types, callee))))
	return f
}

// invokedBy takes the signature of an invoke, and returns that of the functions that it can call.
func invokedBy(invoke signature) signature {
	return signature{parameters: invoke.parameters[1:], results: invoke.results}
}

func (l *lowering) isInvoke(in instruction) bool {
	return in.op == opCall && in.arg < int64(len(l.imports)) && l.imports[in.arg].invokes()
}

// resolveInvokes makes a direct call of each invoke whose function pointer is a constant, as nearly all
// are. It returns the positions of the calls that are or were invokes.
func (l *lowering) resolveInvokes(f *function) map[int]bool {
	invokes := map[int]bool{}
	for i, in := range f.code {
		if l.isInvoke(in) {
			invokes[i] = true
		}
	}
	if len(invokes) == 0 {
		return nil
	}

	for at, from := range l.firstOperands(f) {
		pointer := f.code[from]
		element := pointer.arg - l.firstSlot
		if !invokes[at] || pointer.op != opI32Const || element < 0 || element >= int64(len(l.inTable)) {
			continue
		}
		// A call with the wrong signature is left to the stub, where it traps.
		invoke, _ := l.signatureOf(f.code[at].arg)
		callee, _ := l.signatureOf(l.inTable[element])
		if callee == invokedBy(invoke) {
			f.code[from] = do(opNop)
			f.code[at].arg = l.inTable[element]
		}
	}
	return invokes
}
