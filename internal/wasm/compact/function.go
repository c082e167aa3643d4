package compact

// A function is machine code in blocks, with no addresses. Its first block is its entry.
type function struct {
	blocks []*block
	// The code reaches its constants by rip, and such an operand's displacement is kept as an offset in these.
	constants []byte
}

// An ending is how control leaves a block.
type ending byte

const (
	jumps    ending = iota // to next
	branches               // to taken if the condition holds, and otherwise to next
	switches               // by a table
	stops                  // in its last instruction, which returns or is undefined
	traps
)

// A block is code that is entered only at its start. It is left only at its end, or by a guard.
type block struct {
	code        []instruction
	ending      ending
	condition   condition
	next, taken *block
	table       *table
	trap        trap

	entries int // how many ways lead here
	address int // in the new code
}

// A table is a jump table. Before the jump, one register holds the index, and the other is free for the address.
type table struct {
	index, scratch register
	targets        []*block
	address        int // in the new code, or 0 until it is written
}

// entry returns where the chosen entry is, once scratch holds the table's address. An entry has eight bytes.
func (t *table) entry() operand {
	return operand{inMemory: true, base: t.scratch, index: t.index, scale: 3}
}

// successors calls visit with each of the block's ways out, which visit may change.
func (b *block) successors(visit func(**block)) {
	switch b.ending {
	case jumps:
		visit(&b.next)
	case branches:
		visit(&b.next)
		visit(&b.taken)
	case switches:
		for i := range b.table.targets {
			visit(&b.table.targets[i])
		}
	}
}
