package outline

import (
	"encoding/binary"
	"errors"
	"math"
)

// The opcodes, which must match those in outline.c. In their comments, text and number
// are the instruction's fields.
const (
	opUnknown   = iota + 1 // push a value of no interest
	opName                 // push the variable named text
	opString               // push text
	opAttribute            // pop an object; push its attribute text
	opIndex                // pop an index and an object; push the item
	opJoin                 // pop number values; push their concatenation
	opEither               // pop number values; push one that may be, or hold, any of them
	opKeyword              // mark the top value as the keyword argument text
	opCall                 // pop number arguments and a function; push the result
	opBind                 // assign the top value to the variable named text
	opDrop                 // pop a value
	opImport               // push the module text, imported at relative level number
	opFrom                 // push the name text, imported from the module on top
	opNesting              // what follows is inside number compound statements

	// Only _wasm/outline.py writes this one, before the outline of code that a magic has in a string.
	opElsewhere // what follows may run at any point of what came before
)

// bindsGlobalForCertain is the number of an opBind that sets a global, and that nothing
// but an exception can skip.
const bindsGlobalForCertain = 1

var errMalformed = errors.New("the outline of the code is malformed")

// An instruction is encoded as an opcode byte, three unsigned varints (the line, the
// number and the length of the text) and the text.
type instruction struct {
	op     byte
	line   int
	number int
	text   string
}

// decode returns the first instruction of a program that is not empty, and the rest.
func decode(program string) (in instruction, rest string, err error) {
	in.op = program[0]
	rest = program[1:]

	var length int
	for _, field := range []*int{&in.line, &in.number, &length} {
		encoded := rest[:min(len(rest), binary.MaxVarintLen32)]
		n, size := binary.Uvarint([]byte(encoded))
		if size <= 0 || n > math.MaxInt32 {
			return instruction{}, "", errMalformed
		}
		*field = int(n)
		rest = rest[size:]
	}

	if length > len(rest) {
		return instruction{}, "", errMalformed
	}
	in.text = rest[:length]
	return in, rest[length:], nil
}

// operandCount is how many values the instruction needs on the stack, or -1 if there is
// no such instruction.
func (in instruction) operandCount() int {
	switch in.op {
	case opUnknown, opName, opString, opImport, opNesting, opElsewhere:
		return 0
	case opAttribute, opKeyword, opBind, opDrop, opFrom:
		return 1
	case opIndex:
		return 2
	case opJoin, opEither:
		return in.number
	case opCall:
		return in.number + 1
	default:
		return -1
	}
}
