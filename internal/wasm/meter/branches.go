package meter

import "slices"

// fuseBranches gives each conditional branch a block of its own to land in. wazero
// turns a comparison and a branch into two machine instructions only when nothing else
// leads to the target, and into five otherwise.
func fuseBranches(f *function) {
	kinds := make([]instruction, f.labels+1) // by label, what opened it
	pads := make([][]int64, f.labels+1)
	var code []instruction
	for i, in := range f.code {
		if in.op.opens() {
			kinds[in.arg] = in
		} else if in.op == opBrIf && i > 0 && f.code[i-1].op.compares() {
			switch target := kinds[in.arg]; {
			case target.op == opLoop:
				code = append(code, f.when(with(opBr, in.arg))...)
				continue
			case target.op == opBlock && target.result == 0:
				in.arg = f.newLabel()
				pads[target.arg] = append(pads[target.arg], in.arg)
			}
		}
		code = append(code, in)
	}

	var open []int64
	f.code = make([]instruction, 0, len(code)*5/4)
	for _, in := range code {
		switch {
		case in.op == opBlock:
			open, f.code = append(open, in.arg), append(f.code, in)
			for _, pad := range pads[in.arg] {
				f.code = append(f.code, with(opBlock, pad))
			}
		case in.op.opens():
			open, f.code = append(open, 0), append(f.code, in)
		case in.op == opEnd:
			label := open[len(open)-1]
			open = open[:len(open)-1]
			f.code = append(append(f.code, slices.Repeat([]instruction{with(opBr, label), in}, len(pads[label]))...), in)
		default:
			f.code = append(f.code, in)
		}
	}
}
