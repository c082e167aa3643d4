//go:build conformance && data

package conformance

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
)

var floatPattern = regexp.MustCompile(`-?\d+\.\d*(e[-+]?\d+)?|-?\d+e[-+]\d+`)

// difference shows where two texts first differ in more than the last digits of a float. It is empty if they do not.
func difference(inWasm, native string) string {
	const absoluteTolerance, relativeTolerance = 1e-12, 1e-9
	for inWasm != native {
		got, gotFloat := cutAtFloat(inWasm)
		want, wantFloat := cutAtFloat(native)
		if !gotFloat || !wantFloat || got.before != want.before {
			return firstDifference(inWasm, native)
		}
		if math.Abs(got.value-want.value) > absoluteTolerance+relativeTolerance*math.Abs(want.value) {
			return fmt.Sprintf("wasm has %v, and gvisor %v", got.value, want.value)
		}
		inWasm = got.after
		native = want.after
	}
	return ""
}

// A floatInText is a text that has been cut around its first float.
type floatInText struct {
	before string
	value  float64
	after  string
}

func cutAtFloat(text string) (floatInText, bool) {
	span := floatPattern.FindStringIndex(text)
	if span == nil {
		return floatInText{}, false
	}
	value, _ := strconv.ParseFloat(text[span[0]:span[1]], 64) // One that is out of range is infinite.
	return floatInText{before: text[:span[0]], value: value, after: text[span[1]:]}, true
}

// firstDifference quotes both texts from a little before the first byte in which they differ.
func firstDifference(inWasm, native string) string {
	at := 0
	for at < min(len(inWasm), len(native)) && inWasm[at] == native[at] {
		at++
	}
	from := max(0, at-50)
	return fmt.Sprintf("wasm has %.150q, and gvisor %.150q", inWasm[from:], native[from:])
}
