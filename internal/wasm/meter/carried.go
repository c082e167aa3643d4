package meter

import (
	"iter"
	"math/bits"
	"slices"
)

// A value that a loop carries from one turn to the next is stored on the stack in every turn, if wazero ever has to
// load it back. A call to the host would make it do that, however rare the call is. So the call is given copies of
// those values to keep. A copy changes nothing, so a mistake in this file could cost only time.

// A localSet has a bit for each local.
type localSet []uint64

func (s localSet) add(local int64)    { s[local/64] |= 1 << (local % 64) }
func (s localSet) remove(local int64) { s[local/64] &^= 1 << (local % 64) }

func (s localSet) addAll(other localSet) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s localSet) keepOnly(other localSet) {
	for i, word := range other {
		s[i] &= word
	}
}

func (s localSet) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(int64(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func (f *function) newLocalSet() localSet { return make(localSet, (f.parameters+len(f.locals))/64+1) }

// carriedLocals returns, for each loop's label, the locals that the loop sets and that a later turn may read.
func carriedLocals(f *function) map[int64]localSet {
	carried := setInLoops(f)
	if len(carried) == 0 {
		return nil
	}

	// The first pass finds what each loop reads, and the second brings that round to the loops inside it.
	liveAt := make([]localSet, f.labels+1)
	findLive(f, liveAt)
	findLive(f, liveAt)
	for label, locals := range carried {
		locals.keepOnly(liveAt[label])
	}
	return carried
}

// setInLoops returns, for each loop's label, the locals that are set in it.
func setInLoops(f *function) map[int64]localSet {
	set := map[int64]localSet{}
	var open []opcode
	var loops []localSet
	for _, in := range f.code {
		switch {
		case in.op == opLoop:
			open = append(open, in.op)
			set[in.arg] = f.newLocalSet()
			loops = append(loops, set[in.arg])
		case in.op.opens():
			open = append(open, in.op)
		case in.op == opEnd:
			if pop(&open) != opLoop {
				continue
			}
			inner := pop(&loops)
			if len(loops) > 0 {
				loops[len(loops)-1].addAll(inner)
			}
		case (in.op == opLocalSet || in.op == opLocalTee) && len(loops) > 0:
			loops[len(loops)-1].add(in.arg)
		}
	}
	return set
}

// findLive goes backwards through the code, and records for each label the locals that may be read after a branch
// to it. It takes an if to be a block whose arms may each be skipped.
func findLive(f *function, liveAt []localSet) {
	ended := openersOfEnds(f)
	live := f.newLocalSet()
	var skipped []localSet // for each block that is open, what is live where a skipped arm would lead
	for _, in := range slices.Backward(f.code) {
		switch in.op {
		case opLocalGet:
			live.add(in.arg)
		case opLocalSet, opLocalTee:
			live.remove(in.arg)
		case opEnd:
			skipped = append(skipped, slices.Clone(live))
			if opener := pop(&ended); opener.op != opLoop {
				liveAt[opener.arg] = skipped[len(skipped)-1]
			}
		case opElse:
			afterEnd := pop(&skipped)
			skipped = append(skipped, live)
			live = slices.Clone(afterEnd)
		case opIf:
			live.addAll(pop(&skipped))
		case opBlock:
			pop(&skipped)
		case opLoop:
			pop(&skipped)
			liveAt[in.arg] = slices.Clone(live)
		case opBrIf:
			live.addAll(liveAt[in.arg])
		case opBr, opBrTable:
			clear(live)
			live.addAll(liveAt[in.arg])
			for _, label := range in.labels {
				live.addAll(liveAt[label])
			}
		case opReturn, opUnreachable:
			clear(live)
		}
	}
}

// openersOfEnds returns the instruction that each end belongs to.
func openersOfEnds(f *function) []instruction {
	var open, ended []instruction
	for _, in := range f.code {
		if in.op.opens() {
			open = append(open, in)
		}
		if in.op == opEnd {
			ended = append(ended, pop(&open))
		}
	}
	return ended
}

// renew returns code that replaces each of the locals with a copy that wazero takes for another value.
// It takes the type of each local, with the parameters first.
func renew(locals localSet, types string) []instruction {
	var code []instruction
	for local := range locals.all() {
		get := with(opLocalGet, local)
		switch types[local] {
		case typeI32:
			code = append(code, get, i32(0), do(opI32Or))
		case typeI64:
			code = append(code, get, with(opI64Const, 0), do(opI64Or))
		case typeF32:
			code = append(code, get, do(opI32ReinterpretF32), do(opF32ReinterpretI32))
		case typeF64:
			code = append(code, get, do(opI64ReinterpretF64), do(opF64ReinterpretI64))
		case typeV128:
			code = append(code, get, get, do(opV128Or))
		default:
			continue
		}
		code = append(code, with(opLocalSet, local))
	}
	return code
}
