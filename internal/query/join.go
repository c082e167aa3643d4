package query

import (
	"math"
	"slices"

	"github.com/sqlc-dev/meyer/ast"
)

// A condition is a part of WHERE or ON, with a bit for each table that it reads.
type condition struct {
	node    ast.Expr
	sources uint
}

// joinTables joins the tables from left to right, and applies each condition as early as it can.
func (s *scope) joinTables(tables []joinedTable, where []ast.Expr) {
	for _, each := range tables {
		if !each.isLeftJoin {
			where = append(where, each.conditions...)
		}
	}
	pending := s.analyse(where, len(tables))

	s.relation = relationOf(tables, 0)
	s.filter(takeWithin(&pending, 1))
	for source := 1; source < len(tables); source++ {
		own := uint(1) << source
		soFar := own<<1 - 1
		isLeftJoin := tables[source].isLeftJoin
		matching := &pending
		if isLeftJoin {
			on := s.analyse(tables[source].conditions, len(tables))
			matching = &on
		}

		left := s.relation
		s.relation = relationOf(tables, source)
		s.filter(takeWithin(matching, own))
		right := s.relation
		equalities := s.takeEqualities(matching, soFar&^own, own, len(tables))
		if isLeftJoin && len(*matching) > 0 {
			panic(declined("a LEFT JOIN on more than equalities"))
		}
		s.relation = s.join(left, right, equalities, isLeftJoin)
		s.filter(takeWithin(&pending, soFar))
	}
	if len(tables) > 1 || slices.ContainsFunc(where, mayReorderRows) {
		s.relation.isShuffled = true
	}
}

// mayReorderRows is true of a condition for which SQLite may search a table once for each alternative.
func mayReorderRows(node ast.Expr) bool {
	switch node := withoutBrackets(node).(type) {
	case *ast.InExpr:
		return !node.Not
	case *ast.BinaryExpr:
		return node.Op == ast.OpOr
	case *ast.Ident, *ast.QualifiedRef:
		return true // It may be the name of such a condition.
	default:
		return false
	}
}

// relationOf returns all the rows of one of the tables.
func relationOf(tables []joinedTable, source int) *relation {
	only := tables[source]
	r := &relation{rows: only.rows, sources: make([]rowChoice, len(tables)), isShuffled: only.isShuffled}
	r.sources[source].isPresent = true
	return r
}

func (s *scope) analyse(nodes []ast.Expr, tables int) []condition {
	var conditions []condition
	for _, node := range nodes {
		conditions = append(conditions, condition{node: node, sources: s.sourcesOf(node, tables)})
	}
	return conditions
}

// sourcesOf finds the tables that an expression reads by binding it to no rows.
func (s *scope) sourcesOf(node ast.Expr, tables int) uint {
	if tables == 1 {
		return 1
	}
	trial := *s
	trial.relation = &relation{sources: make([]rowChoice, tables)}
	trial.sourcesRead = 0
	trial.bind(node)
	return trial.sourcesRead
}

// takeWithin removes and returns the conditions that read only some of the tables.
func takeWithin(conditions *[]condition, sources uint) []ast.Expr {
	var taken []ast.Expr
	*conditions = slices.DeleteFunc(*conditions, func(c condition) bool {
		isWithin := c.sources&^sources == 0
		if isWithin {
			taken = append(taken, c.node)
		}
		return isWithin
	})
	return taken
}

// An equality has an expression of each side of a join.
type equality struct{ left, right ast.Expr }

// takeEqualities removes and returns the conditions that two sides can be joined by.
func (s *scope) takeEqualities(conditions *[]condition, left, right uint, tables int) []equality {
	var taken []equality
	*conditions = slices.DeleteFunc(*conditions, func(c condition) bool {
		equal, ok := c.node.(*ast.BinaryExpr)
		if !ok || equal.Op != ast.OpEq {
			return false
		}
		for _, sides := range []equality{{equal.X, equal.Y}, {equal.Y, equal.X}} {
			read := s.sourcesOf(sides.left, tables)
			if read != 0 && read&^left == 0 && s.sourcesOf(sides.right, tables) == right {
				taken = append(taken, sides)
				return true
			}
		}
		return false
	})
	return taken
}

func (s *scope) join(left, right *relation, equalities []equality, isLeftJoin bool) *relation {
	if len(equalities) == 0 && min(left.rows, right.rows) > 1 {
		panic(declined("a join without an equality"))
	}
	leftIDs, rightIDs, count := s.matchKeys(left, right, equalities)

	var leftRows, rightRows []int32
	if isLeftJoin || right.rows <= left.rows {
		leftRows, rightRows = s.pairRows(leftIDs, rightIDs, count, isLeftJoin)
	} else {
		rightRows, leftRows = s.pairRows(rightIDs, leftIDs, count, false)
	}
	joined := s.take(left, leftRows)
	for source, choice := range s.take(right, rightRows).sources {
		if choice.isPresent {
			choice.hasGaps = isLeftJoin
			joined.sources[source] = choice
		}
	}
	return joined
}

// matchKeys numbers the rows of both sides, from 0 up to count, so that those which match have the same number.
// A row with a NULL matches none, and gets noRow.
func (s *scope) matchKeys(left, right *relation, equalities []equality) (leftIDs, rightIDs []int32, count int) {
	// The keys are grouped as if the right side's rows came after the left's, from the next batch on.
	rightStart := (left.rows + batchSize - 1) / batchSize * batchSize
	rows := rightStart + right.rows
	if rows > math.MaxInt32 {
		panic(declined("too many rows"))
	}
	hasNull := allocate[bool](s.work, rows)
	defer release(s.work, hasNull)

	var keys []key
	for _, sides := range equalities {
		s.relation = left
		x := s.bind(sides.left)
		s.relation = right
		x, y := s.alike(x, s.bind(sides.right))
		keys = append(keys, key{expr: stacked(x, y, left.rows, rightStart, hasNull), anyOrder: true})
	}
	matched := s.group(keys, rows)
	for row, isNull := range hasNull {
		if isNull {
			matched.ids[row] = noRow
		}
	}
	return matched.ids[:left.rows], matched.ids[rightStart:], len(matched.firstRows)
}

// stacked returns the expression that is x in the first rows, and y in those from yStart on. As it is evaluated,
// it flags the rows in which it is NULL.
func stacked(x, y *expr, xRows, yStart int, hasNull []bool) *expr {
	return &expr{kind: x.kind, dictionary: x.dictionary, eval: func(b *batch) vector {
		start, end := b.start, b.end
		side := x
		if start >= yStart {
			side = y
			b.start -= yStart
			b.end -= yStart
		} else {
			b.end = min(end, xRows)
		}
		v := side.eval(b)
		evaluated := b.end - b.start
		b.start, b.end = start, end

		if evaluated < end-start {
			// The rows between the two sides are NULL.
			positions := filled(b.codes(), noRow)
			for i := range evaluated {
				positions[i] = int32(i)
			}
			v = (&column{kind: x.kind, vector: v}).gather(b, positions, true)
		}
		for i, isNull := range v.nulls {
			hasNull[start+i] = hasNull[start+i] || isNull
		}
		return v
	}}
}

// pairRows returns the rows of each pair that has the same number. It goes through the first side in order, and with
// keepUnmatched pairs a row that has no match with noRow.
func (w *work) pairRows(firstIDs, secondIDs []int32, count int, keepUnmatched bool) (first, second []int32) {
	starts, matches := w.rowsByID(secondIDs, count)
	unmatched := []int32{noRow}[:bit(keepUnmatched)]
	matchesOf := func(id int32) []int32 {
		if id == noRow || starts[id] == starts[id+1] {
			return unmatched
		}
		return matches[starts[id]:starts[id+1]]
	}

	// The pairs are counted first, so that a join which would not fit is declined before it is begun.
	offsets := allocate[int](w, len(firstIDs)/batchSize+2)
	w.eachBatch(len(firstIDs), func(b *batch) {
		pairs := 0
		for _, id := range within(b, firstIDs) {
			pairs += len(matchesOf(id))
		}
		offsets[b.start/batchSize+1] = pairs
	})
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	total := offsets[len(offsets)-1]
	if total > math.MaxInt32 {
		panic(declined("too many rows"))
	}

	first = allocate[int32](w, total)
	second = allocate[int32](w, total)
	w.eachBatch(len(firstIDs), func(b *batch) {
		place := offsets[b.start/batchSize]
		for i, id := range within(b, firstIDs) {
			for _, match := range matchesOf(id) {
				first[place] = int32(b.start + i)
				second[place] = match
				place++
			}
		}
	})
	return first, second
}

// rowsByID lists the rows in the order of their numbers, and returns where each number's rows start in that list.
func (w *work) rowsByID(ids []int32, count int) (starts, rows []int32) {
	starts = allocate[int32](w, count+2)
	for _, id := range ids {
		if id != noRow {
			starts[id+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	// As a number's rows are placed, its start moves on to be the start of the next.
	rows = allocate[int32](w, len(ids))
	for row, id := range ids {
		if id != noRow {
			rows[starts[id+1]] = int32(row)
			starts[id+1]++
		}
	}
	return starts, rows
}
