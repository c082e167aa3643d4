package meter

// Each of the fixed-width SIMD instructions does a bounded amount of work, so none burns fuel. The
// relaxed ones are refused: their results differ from one processor to another.

// A simdForm says what follows a SIMD opcode, and what the instruction does to the stack.
type simdForm byte

const (
	simdUnknown     simdForm = '.'
	simdUnary       simdForm = '1'
	simdBinary      simdForm = '2'
	simdTernary     simdForm = '3'
	simdTest        simdForm = 't' // It makes an i32 of a vector.
	simdConstant    simdForm = 'c' // Sixteen bytes follow.
	simdShuffle     simdForm = 'x' // Sixteen bytes follow.
	simdExtractLane simdForm = 'e' // A lane follows.
	simdReplaceLane simdForm = 'r' // A lane follows.
	simdLoad        simdForm = 'L' // An alignment and an offset follow.
	simdStore       simdForm = 'S' // An alignment and an offset follow.
	simdLoadLane    simdForm = 'l' // An alignment, an offset and a lane follow.
	simdStoreLane   simdForm = 's' // An alignment, an offset and a lane follow.
)

// simdForms has the form of each opcode, sixteen to a line.
const simdForms = "" +
	"LLLLLLLLLLLScx21" + // 0x00
	"11111eereererere" + // 0x10
	"rer2222222222222" + // 0x20
	"2222222222222222" + // 0x30
	"2222222222222122" + // 0x40
	"223tllllssssLL11" + // 0x50
	"111tt22111122222" + // 0x60
	"2222112222121111" + // 0x70
	"112tt22111122222" + // 0x80
	"2222122222.22222" + // 0x90
	"11.tt..11112222." + // 0xa0
	".2...222222.2222" + // 0xb0
	"11.tt..11112222." + // 0xc0
	".2...22222222222" + // 0xd0
	"11.12222222211.1" + // 0xe0
	"2222222211111111" //   0xf0

// vectorSize is the number of bytes in a v128, and so the most lanes that one has.
const vectorSize = 16

func (op opcode) simdForm() simdForm {
	if !op.between(simd, simd+opcode(len(simdForms))-1) {
		return simdUnknown
	}
	return simdForm(simdForms[op-simd])
}

func (form simdForm) loads() bool     { return form == simdLoad || form == simdLoadLane }
func (form simdForm) stores() bool    { return form == simdStore || form == simdStoreLane }
func (form simdForm) hasVector() bool { return form == simdConstant || form == simdShuffle }

func (form simdForm) hasLane() bool {
	return form == simdExtractLane || form == simdReplaceLane || form == simdLoadLane || form == simdStoreLane
}

// stackEffect says how many values an instruction takes from the stack, and how many it leaves there.
func (form simdForm) stackEffect() (takes, leaves int) {
	switch form {
	case simdConstant:
		return 0, 1
	case simdUnary, simdTest, simdExtractLane, simdLoad:
		return 1, 1
	case simdBinary, simdShuffle, simdReplaceLane, simdLoadLane:
		return 2, 1
	case simdTernary:
		return 3, 1
	case simdStore, simdStoreLane:
		return 2, 0
	default:
		return mayBranch, 0
	}
}

// readSIMD reads what follows opSIMD.
func (d *decoder) readSIMD() instruction {
	number := d.u32()
	in := do(simd + opcode(min(number, uint32(len(simdForms)))))
	form := in.op.simdForm()
	switch {
	case form == simdUnknown:
		d.fail("unknown instruction %#x %#x", opSIMD, number)
	case form.loads(), form.stores():
		d.index(alignments+1, "alignment")
		in.arg = int64(d.u32())
	case form.hasVector():
		in.arg = int64(len(d.function.vectors))
		d.function.vectors = append(d.function.vectors, d.take(vectorSize))
	}
	if form.hasLane() {
		in.lane = d.byte()
	}
	return in
}

// appendSIMD adds the whole of a SIMD instruction.
func (f *function) appendSIMD(out []byte, in instruction) []byte {
	out = append(out, opSIMD)
	out = appendUnsigned(out, int(in.op-simd))
	form := in.op.simdForm()
	if form.hasVector() {
		return append(out, f.vectors[in.arg]...)
	}
	out = appendArgument(out, in)
	if form.hasLane() {
		out = append(out, in.lane)
	}
	return out
}
