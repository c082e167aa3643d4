package query

// An expr is an expression that has been bound to the rows of a relation.
// A condition is one of intKind whose numbers are all 0 or 1, even at a NULL.
type expr struct {
	kind       kind
	dictionary *dictionary // for textKind
	eval       func(*batch) vector

	constant    *value // nil unless all rows have the same value
	isCondition bool

	// These say how SQLite compares text with a number.
	field     *field // nil unless the expression is just a column
	isLiteral bool   // or a parameter
}

func (e *expr) isNull() bool { return e.kind == nullKind }

func (w *work) constant(v value) *expr {
	e := &expr{kind: v.kind, constant: &v}
	switch v.kind {
	case intKind:
		e.eval = func(b *batch) vector { return vector{ints: filled(b.ints(), v.integer)} }
	case realKind:
		e.eval = func(b *batch) vector { return vector{reals: filled(b.reals(), v.real)} }
	case textKind:
		texts := w.newDictionary()
		code := texts.intern(v.text)
		e.dictionary = texts.built
		e.eval = func(b *batch) vector { return vector{codes: filled(b.codes(), code)} }
	default:
		return nullOf(nullKind)
	}
	return e
}

// nullOf returns a NULL that can stand among values of a kind.
func nullOf(k kind) *expr {
	absent := &column{kind: k}
	e := &expr{kind: k, constant: &value{}, eval: func(b *batch) vector {
		return absent.gather(b, filled(b.codes(), noRow), true)
	}}
	if k == textKind {
		e.dictionary = &dictionary{}
	}
	return e
}

// folded returns e as a constant if all of its operands are.
func (w *work) folded(e *expr, operands ...*expr) *expr {
	for _, operand := range operands {
		if operand.constant == nil {
			return e
		}
	}
	return w.constant(w.materialize(e, 1).at(0))
}

// anyNull reports whether an operand is sure to be NULL, which makes most expressions NULL.
func anyNull(operands ...*expr) bool {
	for _, operand := range operands {
		if operand.isNull() {
			return true
		}
	}
	return false
}
