package outline

import (
	"encoding/binary"
	"errors"
	"math"
)

// The instructions. assets/runtime/outline.c says what each does.
const (
	opUnknown = iota + 1
	opName
	opString
	opAttribute
	opIndex
	opJoin
	opEither
	opKeyword
	opCall
	opBind
	opDrop
	opImport
	opFrom
	opNesting
)

var errMalformed = errors.New("the outline of the code is malformed")

type instruction struct {
	op           byte
	line, number int
	text         string
}

// next decodes the first instruction of a program.
func next(program string) (in instruction, rest string, err error) {
	in.op, rest = program[0], program[1:]
	var length int
	for _, field := range []*int{&in.line, &in.number, &length} {
		n, size := binary.Uvarint([]byte(rest[:min(len(rest), binary.MaxVarintLen32)]))
		if size <= 0 || n > math.MaxInt32 {
			return in, "", errMalformed
		}
		*field, rest = int(n), rest[size:]
	}
	if length > len(rest) {
		return in, "", errMalformed
	}
	in.text = rest[:length]
	return in, rest[length:], nil
}

// operands is how many values the instruction needs on the stack, or -1 if there is
// no such instruction.
func (in instruction) operands() int {
	switch in.op {
	case opUnknown, opName, opString, opImport, opNesting:
		return 0
	case opAttribute, opKeyword, opBind, opDrop, opFrom:
		return 1
	case opIndex:
		return 2
	case opJoin, opEither:
		return in.number
	case opCall:
		return in.number + 1
	}
	return -1
}
