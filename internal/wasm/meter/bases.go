package meter

import "maps"

// Accesses share a check only if they go through the very same value. But compiled C often keeps a pointer plus a
// constant in a local of its own, and it must add a negative constant, since an access's offset has no sign. So each
// such access is made to go through the first pointer, or through one anchor just below that.
//
// As with foldAddition, the address differs only if it is in the first page, and the access then traps.

const (
	// anchorDistance is how far below its pointer an anchor is.
	anchorDistance = 32
	// maxAnchoredOffset keeps out the accesses whose offset is an array's address, and whose operand is just an index.
	maxAnchoredOffset = 1 << 12
	// maxSums bounds the time that a long function takes.
	maxSums = 32
)

// A sum is a local's value plus a constant.
type sum struct{ local, constant int64 }

// A baseSharer rewrites one function. Its flow has the locals that are known to hold a sum, each with the sum's
// position in sums.
type baseSharer struct {
	f       *function
	flow    checkFlow
	sums    []sum
	anchors map[int64]int64 // for a pointer's local, that of its anchor
	out     []instruction
}

// shareBases rewrites the function's accesses so that more of them go through the same locals.
func (w *rewriter) shareBases(f *function) {
	accessAt := make([]int, len(f.code)) // for each instruction that leaves an address, the position of its access
	for _, a := range w.accesses(f) {
		accessAt[a.address] = a.at
	}
	s := baseSharer{
		f:       f,
		flow:    checkFlow{now: checked{}, arriving: make([]checked, f.labels+1)},
		sums:    make([]sum, 1), // Position 0 stands for none.
		anchors: map[int64]int64{},
		out:     make([]instruction, 0, len(f.code)*5/4),
	}
	for i, in := range f.code {
		s.out = append(s.out, in)
		value, known := s.step(i)
		if known && accessAt[i] != 0 {
			s.rebase(&f.code[accessAt[i]], value)
		}
	}
	f.code = s.out
}

// step follows the instruction at a position, and returns the value that it leaves if that is a sum.
func (s *baseSharer) step(i int) (sum, bool) {
	in := s.f.code[i]
	if s.flow.now == nil || in.op != opLocalSet && in.op != opLocalTee {
		s.flow.step(in)
		return s.leftBy(i)
	}

	value, known := s.addition(i - 1)
	s.flow.step(in)
	maps.DeleteFunc(s.flow.now, func(_ int64, at int) bool { return s.sums[at].local == in.arg })
	if known && value.local != in.arg {
		s.remember(in.arg, value)
	}
	return s.leftBy(i)
}

func (s *baseSharer) remember(local int64, value sum) {
	if len(s.flow.now) >= maxSums {
		clear(s.flow.now)
	}
	s.flow.now[local] = len(s.sums)
	s.sums = append(s.sums, value)
}

// leftBy takes the position of the instruction that has just been followed.
func (s *baseSharer) leftBy(i int) (sum, bool) {
	in := s.f.code[i]
	switch {
	case s.flow.now == nil:
		return sum{}, false
	case in.op != opLocalGet && in.op != opLocalTee:
		return s.addition(i)
	case s.flow.now[in.arg] != 0:
		return s.sums[s.flow.now[in.arg]], true
	default:
		return sum{local: in.arg}, true
	}
}

// addition reports whether the code that ends at a position adds a small constant to a local.
func (s *baseSharer) addition(i int) (sum, bool) {
	code := s.f.code
	if i < 2 || code[i].op != opI32Add || code[i-1].op != opI32Const {
		return sum{}, false
	}
	if code[i-2].op != opLocalGet && code[i-2].op != opLocalTee {
		return sum{}, false
	}
	value, _ := s.leftBy(i - 2)
	value.constant += code[i-1].arg
	return value, value.constant >= -anchorDistance && value.constant <= maxAnchoredOffset
}

// rebase replaces the address that is on the stack, and makes up for that in the access's offset.
func (s *baseSharer) rebase(access *instruction, address sum) {
	if access.arg > maxAnchoredOffset {
		return
	}
	anchor, named := s.anchors[address.local]
	anchored := named && s.flow.now[anchor] != 0
	if address.constant < 0 && !anchored {
		anchor = s.setAnchor(address.local)
		anchored = true
	}
	if anchored {
		address = sum{local: anchor, constant: address.constant + anchorDistance}
	}
	if address.constant == 0 && !anchored {
		return
	}
	s.out = append(s.out, do(opDrop), with(opLocalGet, address.local))
	access.arg += address.constant
}

func (s *baseSharer) setAnchor(pointer int64) (anchor int64) {
	anchor, named := s.anchors[pointer]
	if !named {
		anchor = s.f.newLocal(typeI32)
		s.anchors[pointer] = anchor
	}
	s.out = append(s.out, with(opLocalGet, pointer), i32(-anchorDistance), do(opI32Add), with(opLocalSet, anchor))
	s.remember(anchor, sum{local: pointer, constant: -anchorDistance})
	return anchor
}
