package outline

import (
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// assemble encodes instructions as outline.c does, all on line 1.
func assemble(instructions ...instruction) []byte {
	var program []byte
	for _, in := range instructions {
		program = append(program, in.op)
		program = binary.AppendUvarint(program, 1)
		program = binary.AppendUvarint(program, uint64(in.number))
		program = binary.AppendUvarint(program, uint64(len(in.text)))
		program = append(program, in.text...)
	}
	return program
}

// importStar is the outline of "from a.b import *".
var importStar = assemble(
	instruction{op: opImport, text: "a.b"},
	instruction{op: opFrom, text: "*"},
	instruction{op: opDrop},
)

// callImport returns the outline of "__import__(name)".
func callImport(name string) []byte {
	return assemble(
		instruction{op: opName, text: "__import__"},
		instruction{op: opString, text: name},
		instruction{op: opCall, number: 1},
	)
}

func FuzzRead(f *testing.F) {
	f.Add(importStar)
	f.Add(slices.Concat(callImport(".x"), assemble(instruction{op: opBind, text: "v"})))
	f.Add(assemble(instruction{op: opCall, number: math.MaxInt32}))

	f.Fuzz(func(t *testing.T, program []byte) {
		_, err := Read(t.Context(), []Source{{File: "a/b.py", Program: program}})
		if err != nil && !errors.Is(err, errMalformed) {
			t.Fatal(err)
		}
	})
}

// No outline hides an import that comes before or after it, and its facts are always the same.
func FuzzImportsAreFound(f *testing.F) {
	f.Add(importStar)
	f.Add(assemble(
		instruction{op: opString, text: "x"},
		instruction{op: opBind, number: bindsGlobalForCertain, text: "__import__"},
		instruction{op: opNesting, number: 1},
	))

	f.Fuzz(func(t *testing.T, program []byte) {
		if _, err := Read(t.Context(), []Source{{Program: program}}); err != nil {
			return
		}

		statement := assemble(instruction{op: opImport, text: "first"})
		sources := []Source{{Program: slices.Concat(statement, program, callImport("last"))}}
		facts, err := Read(t.Context(), sources)
		again, _ := Read(t.Context(), sources)
		if err != nil || !reflect.DeepEqual(facts, again) {
			t.Fatalf("%+v, and then %+v: %v", facts, again, err)
		}

		for _, name := range []string{"first", "last"} {
			if !slices.ContainsFunc(facts.Imports, func(use policy.Use) bool { return use.Name == name }) {
				t.Fatalf("%s is not in %+v", name, facts)
			}
		}
	})
}
