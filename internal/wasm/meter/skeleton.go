package meter

import "slices"

// Probe is an export of a rewritten module that does nothing. In a [Skeleton], it traps.
const Probe = "meter_probe"

// Skeleton takes what [Rewrite] returned, and gives a module that is the same but for
// its code: every function traps at once.
func Skeleton(module []byte) []byte {
	s, _ := splitSections(module)
	s[codeSection] = trapsInPlaceOf(s[codeSection])
	return s.join()
}

// trapsInPlaceOf returns a code section with as many bodies as the given one, all of which trap.
func trapsInPlaceOf(code []byte) []byte {
	r := &reader{data: code}
	count := int(r.u32())

	trap := new(function)
	trap.emit(do(opUnreachable))
	body := appendVector(nil, trap.encode())
	return append(appendUnsigned(nil, count), slices.Repeat(body, count)...)
}
