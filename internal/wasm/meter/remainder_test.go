package meter

import (
	"math"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero/api"
)

// remainders has what each instruction should give, by Go's own arithmetic.
var remainders = []struct {
	op        byte
	valueType byte
	constant  byte
	want      func(a, b int64) uint64
}{
	{
		op: opI32RemS, valueType: typeI32, constant: opI32Const,
		want: func(a, b int64) uint64 { return uint64(uint32(int32(a) % int32(b))) },
	},
	{
		op: opI32RemU, valueType: typeI32, constant: opI32Const,
		want: func(a, b int64) uint64 { return uint64(uint32(a) % uint32(b)) },
	},
	{
		op: opI64RemS, valueType: typeI64, constant: opI64Const,
		want: func(a, b int64) uint64 { return uint64(a % b) },
	},
	{
		op: opI64RemU, valueType: typeI64, constant: opI64Const,
		want: func(a, b int64) uint64 { return uint64(a) % uint64(b) },
	},
}

// remainderModule exports a function of two values, which returns the first one's remainder by the divisor.
//
// It holds more values than there are registers while it does so, and needs the remainder last of all.
// That is when wazero's arm64 compiler goes wrong.
func remainderModule(op, valueType byte, divisor []byte) []byte {
	const heldValues = 40
	add := byte(opI32Add)
	if valueType == typeI64 {
		add = opI64Add
	}

	// Each held value is the last one plus the second parameter.
	body := []byte{opLocalGet, 0, opLocalSet, 2}
	body = append(body, slices.Repeat([]byte{opLocalGet, 2, opLocalGet, 1, add, opLocalTee, 2}, heldValues)...)
	body = slices.Concat(body, []byte{opLocalGet, 0}, divisor, []byte{op, opLocalSet, 2})

	// Their sum is passed to a function, so that it cannot be left out.
	body = append(body, slices.Repeat([]byte{add}, heldValues-2)...)
	body = append(body, opCall, 1, opDrop, opLocalGet, 2)

	functionType := []byte{typeFunc, 2, valueType, valueType, 1, valueType}
	return moduleOfType(functionType, valueType, body, []byte{opLocalGet, 0})
}

// rewrittenForArm64 lets any processor check the arithmetic that stands in for a remainder.
func rewrittenForArm64(t *testing.T, original []byte) api.Function {
	metered, _, err := rewriteFor("arm64", original)
	if err != nil {
		t.Fatal(err)
	}
	return instantiate(t, metered)
}

// Only on arm64 does this fail without the rewrite. "make test-arm64" runs it there.
func TestRemaindersAreRight(t *testing.T) {
	divisors := []int64{1, -1, 2, 10, -10, math.MaxInt32, math.MinInt32}
	dividends := append([]int64{0, 56, -56, math.MaxInt64, math.MinInt64}, divisors...)
	for _, r := range remainders {
		byVariable := rewrittenForArm64(t, remainderModule(r.op, r.valueType, []byte{opLocalGet, 1}))
		for _, b := range divisors {
			constant := appendSigned([]byte{r.constant}, b)
			byConstant := rewrittenForArm64(t, remainderModule(r.op, r.valueType, constant))
			for _, a := range dividends {
				for _, function := range []api.Function{byVariable, byConstant} {
					got, err := function.Call(t.Context(), uint64(a), uint64(b))
					if err != nil {
						t.Fatalf("%#x of %d and %d: %v", r.op, a, b, err)
					}
					if r.valueType == typeI32 {
						got[0] &= math.MaxUint32
					}
					if want := r.want(a, b); got[0] != want {
						t.Fatalf("%#x of %d and %d is %d, want %d", r.op, a, b, got[0], want)
					}
				}
			}
		}
	}
}

func TestARemainderByZeroStillTraps(t *testing.T) {
	for _, r := range remainders {
		function := rewrittenForArm64(t, remainderModule(r.op, r.valueType, []byte{opLocalGet, 1}))
		_, err := function.Call(t.Context(), 1, 0)
		if !trapsWith(err, "integer divide by zero") {
			t.Errorf("%#x: %v", r.op, err)
		}
	}
}
