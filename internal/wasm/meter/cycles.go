package meter

// callees lists the defined functions that the code calls by name.
func (w *rewriter) callees(f *function) (defined []int) {
	for _, in := range f.code {
		if callee := w.defined(in.arg); in.op == opCall && callee >= 0 {
			defined = append(defined, callee)
		}
	}
	return defined
}

// breakCycles picks functions so that every cycle of direct calls passes through one.
// Recursion needs no loop to take forever: hash a slice of slices of slices.
//
// Every cycle holds a back edge of a depth-first search, whose target is picked.
// Calls through the table need no place here, since each one is counted.
func breakCycles(callees [][]int) []bool {
	const onPath, finished = 1, 2
	state, picked := make([]byte, len(callees)), make([]bool, len(callees))
	var visit func(int)
	visit = func(from int) {
		state[from] = onPath
		for _, to := range callees[from] {
			switch state[to] {
			case 0:
				visit(to)
			case onPath:
				picked[to] = true
			}
		}
		state[from] = finished
	}
	for f := range callees {
		if state[f] == 0 {
			visit(f)
		}
	}
	return picked
}
