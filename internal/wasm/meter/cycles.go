package meter

// callees lists the places of the module's own functions that the code calls by name.
func (w *rewriter) callees(f *function) []int {
	var places []int
	for _, in := range f.code {
		if in.op != opCall {
			continue
		}
		if place := w.defined(in.arg); place >= 0 {
			places = append(places, place)
		}
	}
	return places
}

// breakCycles picks functions so that every cycle of direct calls passes through one. Recursion needs
// no loop to take for ever: hashing a slice of slices of slices does.
//
// Every cycle holds a back edge of a depth-first search, and the target of each such edge is picked.
// Calls through the table need no place here, since each one is counted.
func breakCycles(callees [][]int) (picked []bool) {
	const (
		unvisited = iota
		onPath
		finished
	)
	state := make([]byte, len(callees))
	picked = make([]bool, len(callees))

	var visit func(caller int)
	visit = func(caller int) {
		state[caller] = onPath
		for _, callee := range callees[caller] {
			switch state[callee] {
			case unvisited:
				visit(callee)
			case onPath:
				picked[callee] = true
			}
		}
		state[caller] = finished
	}
	for place := range callees {
		if state[place] == unvisited {
			visit(place)
		}
	}
	return picked
}
