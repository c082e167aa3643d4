package outline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/testkit/countdown"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

// manyStrings is the outline of "v = [...]", with as many long strings as a value can have.
func manyStrings() []byte {
	var program []byte
	for i := range maxMeanings {
		program = append(program, assemble(instruction{op: opString, text: fmt.Sprintf("%-250d", i)})...)
	}
	return append(program, assemble(
		instruction{op: opEither, number: maxMeanings},
		instruction{op: opBind, text: "v"},
		instruction{op: opDrop},
	)...)
}

// joined is the outline of "v + 'x'". After manyStrings, these few bytes make 8 KB of new strings.
var joined = assemble(
	instruction{op: opName, text: "v"},
	instruction{op: opString, text: "x"},
	instruction{op: opJoin, number: 2},
)

func numbered(count int, each func(name string) []byte) []byte {
	var program []byte
	for i := range count {
		program = append(program, each(fmt.Sprint("n", i))...)
	}
	return program
}

// Each of these is the outline of a few megabytes of ordinary source at most.
func TestAnOutlineCannotTakeMuchMemory(t *testing.T) {
	drop := instruction{op: opDrop}
	assignments := numbered(90_000, func(name string) []byte {
		return slices.Concat(joined, assemble(instruction{op: opBind, text: name}, drop))
	})
	for name, source := range map[string]Source{
		"a list of joined strings":    {Program: slices.Concat(manyStrings(), bytes.Repeat(joined, 200_000))},
		"variables of joined strings": {Program: slices.Concat(manyStrings(), assignments)},
		"relative imports in a deep folder": {
			File: strings.Repeat("folder/", 140) + "a.py",
			Program: numbered(190_000, func(name string) []byte {
				return assemble(instruction{op: opImport, text: name, number: 1}, drop)
			}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.CapHeap(t, 2*maxHeldBytes)
			if _, err := Read(t.Context(), []Source{source}); !errors.Is(err, ErrTooIntricate) {
				t.Errorf("the error is %v", err)
			}
		})
	}
}

func TestWhatIsDroppedIsNotCounted(t *testing.T) {
	statement := slices.Concat(joined, assemble(instruction{op: opDrop}))
	program := slices.Concat(manyStrings(), bytes.Repeat(statement, 10_000))
	if _, err := Read(t.Context(), []Source{{Program: program}}); err != nil {
		t.Error(err)
	}
}

func TestTheStackIsBounded(t *testing.T) {
	forged := bytes.Repeat(assemble(instruction{op: opUnknown}), maxStack+2)
	testenv.CapHeap(t, 512<<20)
	if _, err := Read(t.Context(), []Source{{Program: forged}}); !errors.Is(err, ErrTooIntricate) {
		t.Errorf("the error is %v", err)
	}
}

// One instruction can have millions of operands, so the deadline must be able to end it halfway.
func TestTheContextIsCheckedAtEachOperand(t *testing.T) {
	const operands = 1000
	for _, op := range []byte{opJoin, opEither} {
		pushes := bytes.Repeat(assemble(instruction{op: opString, text: "a"}), operands)
		program := slices.Concat(pushes, assemble(instruction{op: op, number: operands}))

		ctx := countdown.New(t.Context(), operands+operands/2)
		if _, err := Read(ctx, []Source{{Program: program}}); !errors.Is(err, context.Canceled) {
			t.Errorf("instruction %d: the error is %v", op, err)
		}
	}
}
