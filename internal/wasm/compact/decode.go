package compact

import (
	"errors"
	"fmt"
	"slices"
)

// A decoder reads one function after another, and reuses its memory for each.
type decoder struct {
	reader
	module   cacheFile
	start    int      // of the function, in the module's code
	blockAt  []*block // for each offset, the block that starts there
	code     []instruction
	offsets  []int32 // of each instruction
	constant int     // the least offset of any constant
}

var errControlFlow = errors.New("a jump leads outside the function's instructions")

// decodeFunction returns a function that is valid until the next call.
func (d *decoder) decodeFunction(module cacheFile, i int) (*function, error) {
	code := module.function(i)
	d.reader = reader{code: code}
	d.module = module
	d.start = module.starts[i]
	d.blockAt = append(d.blockAt[:0], make([]*block, len(code))...)
	d.code = d.code[:0]
	d.offsets = d.offsets[:0]
	d.constant = len(code)

	// All code is reached by falling into it or by a jump from further up, so anything else is not code.
	var runs []run
	d.target(0)
	for d.at < len(code) {
		if d.blockAt[d.at] == nil {
			d.at++
			continue
		}
		start := d.at
		next := d.readRun()
		if d.failed {
			return nil, fmt.Errorf("unknown code between %#x and %#x", d.start+start, d.start+d.at)
		}
		runs = append(runs, next)
	}
	return d.split(runs)
}

// A run is the code up to the next jump. It is split into blocks once all the targets of jumps are known.
type run struct {
	first, last int // in the decoder's code
	end         block
	endOffset   int // where the jump itself starts
	after       int
}

// target returns the block that starts at an offset.
func (d *decoder) target(offset int) *block {
	if offset < 0 || offset >= len(d.blockAt) {
		d.failed = true
		return nil
	}
	if d.blockAt[offset] == nil {
		d.blockAt[offset] = new(block)
	}
	return d.blockAt[offset]
}

func (d *decoder) readRun() run {
	r := run{first: len(d.code)}
	for ended := false; !ended && !d.failed; {
		r.endOffset = d.at
		ended = d.readStep(&r.end)
	}
	r.last = len(d.code)
	r.after = d.at
	return r
}

// readStep reads an instruction, or a sequence that counts as one. If that ends the run, it says how.
func (d *decoder) readStep(end *block) (ended bool) {
	offset := d.at
	if t, ok := d.trap(); ok {
		*end = block{ending: traps, trap: t}
		return true
	}

	in := d.instruction()
	target := d.at + int(in.immediate)
	switch {
	case d.failed:
		return true
	case in.op == opJump:
		*end = block{ending: jumps, next: d.target(target)}
		return true
	case in.op&^0xf == opBranch:
		c := condition(in.op & 0xf)
		ahead := d.reader
		t, ok := ahead.trap()
		if !ok || ahead.at != target || d.blockAt[d.at] != nil {
			*end = block{ending: branches, condition: c, taken: d.target(target), next: d.target(d.at)}
			return true
		}
		d.reader = ahead
		in = t.guard(c.opposite())
	case in.op == opCall:
		callee, found := slices.BinarySearch(d.module.starts, d.start+target)
		d.failed = !found
		in.immediate = int64(callee)
	case in.op == opIndirect:
		d.failed = in.reg != selectCall && in.reg != selectPush || in.rm.base == rip
	case in.rm.base == rip:
		if t := d.readTable(&in); t != nil {
			*end = block{ending: switches, table: t}
			return true
		}
		in.rm.displacement += int32(d.at)
		d.constant = min(d.constant, int(in.rm.displacement))
		d.failed = int(in.rm.displacement) >= len(d.blockAt)
	}

	d.code = append(d.code, in)
	d.offsets = append(d.offsets, int32(offset))
	*end = block{ending: stops}
	return in.op == opReturn || in.op == opUndefined
}

// readTable reads the rest of a jump through a table, if that is what the instruction starts.
// An entry is the distance from the table, which ends where the nearest of its targets starts.
func (d *decoder) readTable(lea *instruction) *table {
	ahead := d.reader
	add := ahead.instruction()
	jump := ahead.instruction()
	scratch := lea.reg
	t := &table{index: add.rm.index, scratch: scratch}
	if !lea.is(opLea) || !add.is(opAddLoad) || add.reg != scratch || add.rm != t.entry() || t.index == noRegister {
		return nil
	}
	if !jump.is(opIndirect) || jump.reg != selectJump || jump.rm != inRegister(scratch) {
		return nil
	}
	start := d.at + int(lea.rm.displacement)
	if ahead.at != start || ahead.failed || !lea.wide || !add.wide {
		return nil
	}

	d.reader = ahead
	end := len(d.blockAt)
	for d.at < end && !d.failed {
		target := start + int(d.signed(8))
		end = min(end, target)
		t.targets = append(t.targets, d.target(target))
	}
	d.failed = d.failed || d.at != end
	return t
}

// split makes blocks of the runs.
func (d *decoder) split(runs []run) (*function, error) {
	if d.constant < runs[len(runs)-1].after {
		return nil, errors.New("the function reads its own code")
	}
	f := &function{constants: d.reader.code[d.constant:]}
	for i := range d.code {
		if d.code[i].rm.base == rip {
			d.code[i].rm.displacement -= int32(d.constant)
		}
	}
	for _, r := range runs {
		d.splitRun(f, r)
	}

	// A block that was never filled would be in the middle of an instruction, a trap or a table.
	if slices.ContainsFunc(d.blockAt, func(b *block) bool { return b != nil }) {
		return nil, errControlFlow
	}
	return f, nil
}

func (d *decoder) splitRun(f *function, r run) {
	var current *block
	first := r.first
	startBlockAt := func(offset, i int) {
		b := d.blockAt[offset]
		if b == nil {
			return
		}
		d.blockAt[offset] = nil
		if current != nil {
			*current = block{code: d.code[first:i:i], ending: jumps, next: b}
		}
		current = b
		first = i
		f.blocks = append(f.blocks, b)
	}

	for i := r.first; i < r.last; i++ {
		startBlockAt(int(d.offsets[i]), i)
	}
	startBlockAt(r.endOffset, r.last)
	*current = r.end
	current.code = d.code[first:r.last:r.last]
}
