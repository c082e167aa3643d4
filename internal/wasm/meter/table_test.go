package meter

import (
	"context"
	"testing"

	"github.com/tetratelabs/wazero/api"
)

// tableSize spans several chunks, and ends inside one.
const tableSize = 2*slotsPerChunk + 100

// tableCaller returns a function that takes a slot and calls it with the number 7. The function in a slot
// adds the slot to that, except that in every tenth, which has another type. The first two slots are empty.
func tableCaller(t *testing.T) api.Function {
	const firstSlot = 2
	types := []int64{0}
	code := appendUnsigned(nil, tableSize-firstSlot+1)
	code = appendVector(code, []byte{0, opI32Const, 7, opLocalGet, 0, opCallIndirect, 0, 0, opEnd})
	var inTable []int64
	for slot := int64(firstSlot); slot < tableSize; slot++ {
		inTable = append(inTable, int64(len(types)))
		body := appendSigned([]byte{0, opLocalGet, 0, opI32Const}, slot)
		if slot%10 == 0 {
			types = append(types, 1)
			code = appendVector(code, []byte{0, opEnd})
			continue
		}
		types = append(types, 0)
		code = appendVector(code, append(body, opI32Add, opEnd))
	}

	s, _ := splitSections(module(nil))
	s[typeSection] = []byte{2, typeFunc, 1, typeI32, 1, typeI32, typeFunc, 0, 0}
	s[functionSection] = appendIndexes(nil, types)
	s[tableSection] = appendUnsigned([]byte{1, typeFuncRef, 0}, tableSize+1)
	s[elementSection] = appendIndexes([]byte{1, 0, opI32Const, firstSlot, opEnd}, inTable)
	s[codeSection] = code
	metered, _, err := Rewrite(s.join())
	if err != nil {
		t.Fatal(err)
	}
	instance, err := newRuntime(t, func(context.Context) {}).Instantiate(t.Context(), metered)
	if err != nil {
		t.Fatal(err)
	}
	return instance.ExportedFunction("f")
}

func checkSlot(t *testing.T, caller api.Function, slot int) {
	got, err := caller.Call(t.Context(), api.EncodeI32(int32(slot)))
	wantTrap := ""
	switch {
	case slot < 2 || slot >= tableSize:
		wantTrap = "invalid table access"
	case slot%10 == 0:
		wantTrap = "indirect call type mismatch"
	}
	if !trapsWith(err, wantTrap) || err == nil && api.DecodeI32(got[0]) != int32(slot+7) {
		t.Fatalf("slot %d: got %v and %v", slot, got, err)
	}
}

func TestEverySlotIsRightWhenItIsFirstCalled(t *testing.T) {
	for name, callsBefore := range map[string]int{"in an empty table": 0, "among placeholders": 2 * tableSize} {
		t.Run(name, func(t *testing.T) {
			caller := tableCaller(t)
			for range callsBefore {
				checkSlot(t, caller, 3)
			}
			for slot := -1; slot < tableSize+2; slot++ {
				checkSlot(t, caller, slot)
				checkSlot(t, caller, tableSize-slot)
			}
		})
	}
}
