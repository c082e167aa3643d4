package meter

import "slices"

// Probe is an export of a rewritten module that does nothing. In a [Skeleton], it traps.
const Probe = "meter_probe"

// Skeleton takes what [Rewrite] returned, and gives a module that is the same but for
// its code: every function traps at once.
func Skeleton(module []byte) []byte {
	out := []byte(header)
	for r := (&reader{data: module[len(header):]}); r.more(); {
		id, content := r.byte(), r.vector()
		if id == codeSection {
			count := int((&reader{data: content}).u32())
			trap := appendVector(nil, (&function{code: []instruction{do(opUnreachable)}}).encode())
			content = append(appendUnsigned(nil, count), slices.Repeat(trap, count)...)
		}
		out = appendVector(append(out, id), content)
	}
	return out
}
