package meter

// An opcode is an instruction's first byte. If that is opMisc, the opcode is misc plus the number
// that follows, and likewise for opSIMD and simd.
type opcode uint16

const (
	opUnreachable       = 0x00
	opNop               = 0x01
	opBlock             = 0x02
	opLoop              = 0x03
	opIf                = 0x04
	opElse              = 0x05
	opEnd               = 0x0b
	opBr                = 0x0c
	opBrIf              = 0x0d
	opBrTable           = 0x0e
	opReturn            = 0x0f
	opCall              = 0x10
	opCallIndirect      = 0x11
	opDrop              = 0x1a
	opSelect            = 0x1b
	opLocalGet          = 0x20
	opLocalSet          = 0x21
	opLocalTee          = 0x22
	opGlobalGet         = 0x23
	opGlobalSet         = 0x24
	opTableGet          = 0x25
	opTableSet          = 0x26
	opFirstLoad         = 0x28
	opI32Load           = 0x28
	opI64Load           = 0x29
	opF32Load           = 0x2a
	opF64Load           = 0x2b
	opI32Load8U         = 0x2d
	opI32Load16U        = 0x2f
	opFirstStore        = 0x36
	opI32Store          = 0x36
	opI64Store          = 0x37
	opI32Store8         = 0x3a
	opI32Store16        = 0x3b
	opLastStore         = 0x3e
	opMemorySize        = 0x3f
	opMemoryGrow        = 0x40
	opI32Const          = 0x41
	opI64Const          = 0x42
	opF32Const          = 0x43
	opF64Const          = 0x44
	opI32Eqz            = 0x45
	opI32Eq             = 0x46
	opI32Ne             = 0x47
	opI32LtS            = 0x48
	opI32GtU            = 0x4b
	opI32LeU            = 0x4d
	opI32GeS            = 0x4e
	opI32GeU            = 0x4f
	opI64Eqz            = 0x50
	opI64Ne             = 0x52
	opLastCompare       = 0x66
	opI32Add            = 0x6a
	opI32Sub            = 0x6b
	opI32Mul            = 0x6c
	opI32DivS           = 0x6d
	opI32DivU           = 0x6e
	opI32RemS           = 0x6f
	opI32RemU           = 0x70
	opI32And            = 0x71
	opI32Or             = 0x72
	opI32ShrU           = 0x76
	opI32Rotr           = 0x78
	opI64Add            = 0x7c
	opI64Sub            = 0x7d
	opI64Mul            = 0x7e
	opI64DivS           = 0x7f
	opI64DivU           = 0x80
	opI64RemS           = 0x81
	opI64RemU           = 0x82
	opI64And            = 0x83
	opI64Or             = 0x84
	opI64Rotr           = 0x8a
	opF32Abs            = 0x8b
	opF32Add            = 0x92
	opF32Copysign       = 0x98
	opF64Abs            = 0x99
	opF64Add            = 0xa0
	opF64Copysign       = 0xa6
	opI64ExtendI32U     = 0xad
	opF32ConvertI32S    = 0xb2
	opF32ConvertI64U    = 0xb5
	opF32DemoteF64      = 0xb6
	opF64ConvertI32S    = 0xb7
	opF64ConvertI64U    = 0xba
	opF64PromoteF32     = 0xbb
	opI32ReinterpretF32 = 0xbc
	opI64ReinterpretF64 = 0xbd
	opF32ReinterpretI32 = 0xbe
	opF64ReinterpretI64 = 0xbf
	opLastNumeric       = 0xc4
	opRefIsNull         = 0xd1
	opRefFunc           = 0xd2
	opMisc              = 0xfc
	opSIMD              = 0xfd

	misc           = 0x100
	opLastTruncate = misc + 7
	opMemoryCopy   = misc + 10
	opMemoryFill   = misc + 11

	simd               = 0x200
	opV128Load         = simd + 0x00
	opV128Store        = simd + 0x0b
	opV128Const        = simd + 0x0c
	opI8x16Splat       = simd + 0x0f
	opI32x4Splat       = simd + 0x11
	opI32x4ReplaceLane = simd + 0x1c
	opI64x2ReplaceLane = simd + 0x1e
	opF32x4ExtractLane = simd + 0x1f
	opF32x4ReplaceLane = simd + 0x20
	opF64x2ExtractLane = simd + 0x21
	opF64x2ReplaceLane = simd + 0x22
	opV128And          = simd + 0x4e
	opV128Or           = simd + 0x50
	opV128Xor          = simd + 0x51
	opV128Bitselect    = simd + 0x52
	opI8x16Popcnt      = simd + 0x62
	opI8x16NarrowS     = simd + 0x65
	opI8x16NarrowU     = simd + 0x66
	opI16x8NarrowS     = simd + 0x85
	opI16x8NarrowU     = simd + 0x86
	opI64x2Mul         = simd + 0xd5
	opF32x4Min         = simd + 0xe8
	opF32x4Max         = simd + 0xe9
	opF64x2Min         = simd + 0xf4
	opF64x2Max         = simd + 0xf5
)

func (op opcode) between(first, last opcode) bool { return op >= first && op <= last }

func (op opcode) opens() bool { return op.between(opBlock, opIf) }
func (op opcode) loads() bool {
	return op.between(opFirstLoad, opFirstStore-1) || op.simdForm().loads()
}
func (op opcode) stores() bool {
	return op.between(opFirstStore, opLastStore) || op.simdForm().stores()
}
func (op opcode) compares() bool { return op.between(opI32Eqz, opLastCompare) }

// computes is true of arithmetic, comparisons and conversions, which leave one value.
func (op opcode) computes() bool {
	return op.between(opI32Eqz, opLastNumeric) || op.between(misc, opLastTruncate)
}

// binary is true of the computations that take two values.
func (op opcode) binary() bool {
	if op.compares() {
		return op != opI32Eqz && op != opI64Eqz
	}
	return op.between(opI32Add, opI32Rotr) ||
		op.between(opI64Add, opI64Rotr) ||
		op.between(opF32Add, opF32Copysign) ||
		op.between(opF64Add, opF64Copysign)
}
