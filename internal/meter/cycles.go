package meter

// breakCycles picks functions so that every cycle of calls passes through one.
// Recursion needs no loop to take forever: hash a slice of slices of slices.
//
// The graph has a node for each function, and after those a node for each type,
// which leads to every function of that type in the table. Every cycle holds a
// back edge of a depth-first search, so one end of each such edge is picked.
func (w *rewriter) breakCycles(functions []function) []bool {
	n := uint32(len(functions))
	edges := make([][]uint32, n+w.types)
	link := func(from, to uint32) {
		if int(from) < len(edges) && int(to) < len(edges) { // else the module will not validate
			edges[from] = append(edges[from], to)
		}
	}
	for i, f := range functions {
		for _, callee := range f.calls {
			if callee >= w.imports {
				link(uint32(i), callee-w.imports)
			}
		}
		for _, typ := range f.indirect {
			link(uint32(i), n+w.sameType(typ))
		}
	}
	for _, index := range w.inTable {
		if f := index - w.imports; f < n {
			link(n+w.sameType(w.typeOf[f]), f)
		}
	}

	const onPath, finished = 1, 2
	state := make([]byte, len(edges))
	picked := make([]bool, n)
	var visit func(uint32)
	visit = func(from uint32) {
		state[from] = onPath
		for _, to := range edges[from] {
			switch {
			case state[to] == 0:
				visit(to)
			case state[to] == onPath && to < n:
				picked[to] = true
			case state[to] == onPath:
				picked[from] = true
			}
		}
		state[from] = finished
	}
	for f := range n {
		if state[f] == 0 {
			visit(f)
		}
	}
	return picked
}

// sameType maps equal types to one index, as call_indirect treats them.
func (w *rewriter) sameType(typ uint32) uint32 {
	if int(typ) < len(w.firstEqual) {
		return w.firstEqual[typ]
	}
	return typ
}
