package compact

import "slices"

// skipEmptyBlocks sends each jump straight to where it leads, and drops the blocks that nothing then reaches.
func (f *function) skipEmptyBlocks() {
	const maxHops = 8 // An empty loop would have no end.
	for _, b := range f.blocks {
		b.successors(func(way **block) {
			for hops := 0; hops < maxHops && len((*way).code) == 0 && (*way).ending == jumps; hops++ {
				*way = (*way).next
			}
		})
	}
	f.dropUnreached()
}

// dropUnreached also counts each block's entries.
func (f *function) dropUnreached() {
	for _, b := range f.blocks {
		b.entries = 0
	}
	f.blocks[0].entries = 1
	pending := []*block{f.blocks[0]}
	for len(pending) > 0 {
		last := len(pending) - 1
		b := pending[last]
		pending = pending[:last]
		b.successors(func(way **block) {
			(*way).entries++
			if (*way).entries == 1 {
				pending = append(pending, *way)
			}
		})
	}
	f.blocks = slices.DeleteFunc(f.blocks, func(b *block) bool { return b.entries == 0 })
}

const (
	// An interpreter's dispatch is a short way to a table that has at least minCases.
	minCases    = 128
	maxDispatch = 24
)

// copyDispatch gives each case of an interpreter its own copy of the jump to the next case. That saves a jump, and
// the processor predicts each copy by itself.
func (f *function) copyDispatch() {
	if !slices.ContainsFunc(f.blocks, isDispatch) {
		return
	}
	var out []*block
	for _, b := range f.blocks {
		out = append(out, b)
		if b.ending != jumps {
			continue
		}
		// The meter's check comes first, and ends a block.
		head := b.next
		if head.ending != branches || !isDispatch(head.next) || len(head.code)+len(head.next.code) > maxDispatch {
			continue
		}
		headCopy, tailCopy := *head, *head.next
		b.next = &headCopy
		headCopy.next = &tailCopy
		out = append(out, &headCopy, &tailCopy)
	}
	f.blocks = out
	f.dropUnreached()
}

func isDispatch(b *block) bool { return b.ending == switches && len(b.table.targets) >= minCases }

// moveCallsAside puts last each block that is a detour with a call in it, such as the one that grows the stack or
// the meter's that calls the host. The usual path then has no taken branch.
func (f *function) moveCallsAside() {
	aside := map[*block]bool{}
	for _, b := range f.blocks {
		switch {
		case b.ending != branches:
		case isDetour(b.next, b.taken):
			aside[b.next] = true
		case isDetour(b.taken, b.next):
			aside[b.taken] = true
		}
	}

	var usual, last []*block
	for _, b := range f.blocks {
		if aside[b] {
			last = append(last, b)
			continue
		}
		usual = append(usual, b)
	}
	f.blocks = slices.Concat(usual, last)
}

// isDetour reports whether one arm of a branch makes a call, and then joins the other arm, which has made none.
func isDetour(arm, other *block) bool {
	if arm.entries != 1 || arm.ending != jumps || !arm.calls() {
		return false
	}
	return arm.next == other || other.ending == jumps && arm.next == other.next && !other.calls()
}

func (b *block) calls() bool {
	return slices.ContainsFunc(b.code, func(in instruction) bool { return in.isCall() })
}
