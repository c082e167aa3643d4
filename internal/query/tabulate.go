package query

// tabulate applies a function once to each distinct set of arguments, and gives NULL where any of them is NULL.
// That lets functions of text be written for one value at a time, since most columns have few distinct texts.
func (s *scope) tabulate(k kind, args []*expr, function func(args []value) value) *expr {
	if anyNull(args...) {
		return nullOf(nullKind)
	}
	values := make([]value, len(args))
	var varying []int
	for i, arg := range args {
		if arg.constant == nil {
			varying = append(varying, i)
		} else {
			values[i] = *arg.constant
		}
	}
	apply := func() value {
		s.checkTime()
		for i := range values {
			if values[i].kind == nullKind {
				return value{}
			}
		}
		return function(values)
	}
	if len(varying) == 0 {
		return s.constant(apply())
	}

	first := args[varying[0]]
	if len(varying) == 1 && first.kind == textKind && first.dictionary.Len() <= s.relation.rows {
		results := s.columnOf(k, first.dictionary.Len(), func(code int) value {
			values[varying[0]] = textValue(first.dictionary.entry(int32(code)))
			return apply()
		})
		return lookUp(results, first)
	}

	columns := make([]*column, len(varying))
	keys := make([]key, len(varying))
	for i, position := range varying {
		columns[i] = s.materialize(args[position], s.relation.rows)
		keys[i] = key{expr: columns[i].asExpr(), anyOrder: true}
	}
	distinct := s.group(keys, s.relation.rows)
	results := s.columnOf(k, len(distinct.firstRows), func(group int) value {
		for i, position := range varying {
			values[position] = columns[i].at(int(distinct.firstRows[group]))
		}
		return apply()
	})
	return &expr{kind: k, dictionary: results.dictionary, eval: func(b *batch) vector {
		return results.gather(b, within(b, distinct.ids), false)
	}}
}

func (s *scope) tabulateCondition(args []*expr, test func(args []value) bool) *expr {
	e := s.tabulate(intKind, args, func(args []value) value { return intValue(bit(test(args))) })
	e.isCondition = e.kind == intKind
	return e
}

// columnOf makes a column of values that are each NULL or of one kind.
func (w *work) columnOf(k kind, rows int, valueAt func(row int) value) *column {
	texts := w.newDictionary()
	c := w.newColumn(k, texts.built, rows)
	hasNulls := false
	for row := range rows {
		v := valueAt(row)
		switch v.kind {
		case intKind:
			c.ints[row] = v.integer
		case realKind:
			c.reals[row] = v.real
		case textKind:
			c.codes[row] = texts.intern(v.text)
		default:
			c.nulls[row] = true
			hasNulls = true
		}
	}
	if !hasNulls {
		c.nulls = nil
	}
	return c
}

// asExpr returns the expression for a computed column's own rows.
func (c *column) asExpr() *expr {
	return &expr{kind: c.kind, dictionary: c.dictionary, eval: c.slice}
}
