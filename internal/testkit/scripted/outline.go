package scripted

import (
	"encoding/binary"
	"strings"
)

// These opcodes are those of package outline.
const (
	opDrop    = 11
	opImport  = 12
	opNesting = 14
)

// outline returns the outline of the lines "import name" in some code. An indented one counts as conditional.
func outline(code string) []byte {
	var program []byte
	for i, line := range strings.Split(code, "\n") {
		module, isImport := strings.CutPrefix(strings.TrimSpace(line), "import ")
		if !isImport {
			continue
		}
		nesting := 0
		if strings.HasPrefix(line, " ") {
			nesting = 1
		}
		program = appendInstruction(program, opNesting, i+1, nesting, "")
		program = appendInstruction(program, opImport, i+1, 0, module)
		program = appendInstruction(program, opDrop, i+1, 0, "")
	}
	return program
}

func appendInstruction(program []byte, op byte, line, number int, text string) []byte {
	program = append(program, op)
	for _, field := range []int{line, number, len(text)} {
		program = binary.AppendUvarint(program, uint64(field))
	}
	return append(program, text...)
}
