package meter

// fuseBranches gives each conditional branch a block of its own to land in, which is called its pad.
// wazero turns a comparison and a branch into two machine instructions only when nothing else leads
// to the target, and into five otherwise.
func fuseBranches(f *function) {
	pads := redirectToPads(f)
	addPads(f, pads)
}

// redirectToPads gives a new label to each branch that follows a comparison. It returns those labels
// for each label that they stand in for.
func redirectToPads(f *function) (pads [][]int64) {
	openers := make([]instruction, f.labels+1) // for each label
	pads = make([][]int64, f.labels+1)
	var out []instruction
	for i, in := range f.code {
		if in.op.opens() {
			openers[in.arg] = in
		}
		if in.op != opBrIf || i == 0 || !f.code[i-1].op.compares() {
			out = append(out, in)
			continue
		}

		target := openers[in.arg]
		switch {
		case target.op == opLoop:
			// A loop's label is at its start, where no pad can go. The arm of an if serves as one.
			out = append(out, f.when(with(opBr, in.arg))...)
		case target.op == opBlock && target.result == 0:
			pad := f.newLabel()
			pads[target.arg] = append(pads[target.arg], pad)
			out = append(out, with(opBrIf, pad))
		default:
			out = append(out, in)
		}
	}
	f.code = out
	return pads
}

// addPads nests each block's pads just inside it. Each pad leads on to the block's end.
func addPads(f *function, pads [][]int64) {
	var open []int64 // the label of each open block
	out := make([]instruction, 0, len(f.code)*5/4)
	for _, in := range f.code {
		if in.op == opEnd {
			label := pop(&open)
			for range pads[label] {
				out = append(out, with(opBr, label), do(opEnd))
			}
		}
		out = append(out, in)

		switch in.op {
		case opBlock:
			open = append(open, in.arg)
			for _, pad := range pads[in.arg] {
				out = append(out, with(opBlock, pad))
			}
		case opLoop, opIf:
			open = append(open, functionLabel) // It has no pads, and neither have these.
		}
	}
	f.code = out
}
