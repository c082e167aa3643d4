package meter

// An instruction is one of a function's, decoded.
//
// Each block has a label of its own, which branches name in place of a depth. So code can be wrapped
// in more blocks without renumbering.
type instruction struct {
	op     opcode
	result int8    // for a block, 0 if it has no result, or else the type as a signed integer
	lane   byte    // for a SIMD instruction that names one
	arg    int64   // its constant, its offset, its label, or the index of what it names
	labels []int64 // for a br_table, all but the default, which is arg
}

// functionLabel is the label of the function's own body.
const functionLabel = 0

// noResult is how the binary format writes the type of a block that has no result.
const noResult = -0x40

// A function is one body, decoded. Its code has no final end.
type function struct {
	parameters int
	locals     []byte // the type of each
	code       []instruction
	vectors    [][]byte // the sixteen bytes of each v128.const and shuffle, whose arg is an index here
	labels     int64    // the greatest label in use
}

// do returns an instruction that has no argument.
func do(op opcode) instruction { return instruction{op: op} }

// with returns an instruction that has one.
func with(op opcode, arg int64) instruction { return instruction{op: op, arg: arg} }

// i32 returns an instruction that pushes a constant.
func i32(value int64) instruction { return with(opI32Const, value) }

func (f *function) newLabel() int64 {
	f.labels++
	return f.labels
}

// newLocal adds a local, which starts as zero, and returns its index.
func (f *function) newLocal(valueType byte) int64 {
	f.locals = append(f.locals, valueType)
	return int64(f.parameters + len(f.locals) - 1)
}

// emit adds code to the end of the function.
func (f *function) emit(code ...instruction) { f.code = append(f.code, code...) }

// when returns code that runs the body if the value on the stack is not zero.
func (f *function) when(body ...instruction) []instruction {
	code := make([]instruction, 0, len(body)+2)
	code = append(code, with(opIf, f.newLabel()))
	code = append(code, body...)
	return append(code, do(opEnd))
}

// pop removes the last element of a stack, and returns it.
func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}
