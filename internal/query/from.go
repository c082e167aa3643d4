package query

import (
	"slices"

	"github.com/sqlc-dev/meyer/ast"

	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// commonTables are those of one WITH. Each is computed when it is first used.
type commonTables struct {
	outer       *commonTables
	definitions []*ast.CTE
	results     map[*ast.CTE]*selection // nil while one is being computed
}

func (c *commonTables) extendedBy(with *ast.With) *commonTables {
	if with == nil {
		return c
	}
	return &commonTables{outer: c, definitions: with.CTEs, results: map[*ast.CTE]*selection{}}
}

// A joinedTable is an item of FROM.
type joinedTable struct {
	*selection
	isLeftJoin bool
	conditions []ast.Expr // from ON or USING
}

// openTables finds or computes each table, and adds its fields to the scope.
func (s *scope) openTables(from []*ast.TableRef) []joinedTable {
	const bytesPerField = 128
	if len(from) == 0 || len(from) > maxTables {
		panic(declined("no table, or too many"))
	}
	var tables []joinedTable
	for source, item := range from {
		opened, name := s.openTable(item)
		s.charge(bytesPerField * len(opened.columns))
		earlier := len(s.fields)
		for i, c := range opened.columns {
			f := &field{table: name, name: opened.names[i], source: source, column: c, isStored: opened.isStored}
			s.fields = append(s.fields, f)
		}

		joined := joinedTable{selection: opened, conditions: conditionsOf(item.On)}
		if item.Join != nil {
			if item.Join.Type&(ast.JoinNatural|ast.JoinRight) != 0 {
				panic(declined("a NATURAL, RIGHT or FULL join"))
			}
			joined.isLeftJoin = item.Join.Type&ast.JoinLeft != 0
		}
		for _, shared := range item.Using {
			joined.conditions = append(joined.conditions, s.merge(shared.Name, earlier))
		}
		tables = append(tables, joined)
	}
	return tables
}

// merge returns the condition that USING stands for. The fields of the last table start at a position.
func (s *scope) merge(name string, position int) ast.Expr {
	s.checkTime()
	hasName := func(f *field) bool { return sameName(f.name, name) }
	left := slices.IndexFunc(s.fields[:position], hasName)
	right := slices.IndexFunc(s.fields[position:], hasName)
	if left < 0 || right < 0 {
		panic(declined("USING a column that a table lacks"))
	}
	merged := s.fields[position+right]
	merged.isMerged = true
	return &ast.BinaryExpr{Op: ast.OpEq, X: s.nameFor(s.fields[left]), Y: s.nameFor(merged)}
}

func (s *scope) openTable(item *ast.TableRef) (opened *selection, name string) {
	switch {
	case item.Select != nil:
		opened = s.withDistinctNames(s.selectRows(item.Select, s.with))
	case item.Name == nil || item.Name.Schema != nil || item.HasArgs || item.IndexedBy != nil:
		panic(declined("another kind of table"))
	default:
		name = item.Name.Name.Name
		opened = s.findTable(name)
	}
	if item.Alias != nil {
		name = item.Alias.Name
	}
	return opened, name
}

// withDistinctNames declines a subquery whose columns SQLite would rename.
func (w *work) withDistinctNames(subquery *selection) *selection {
	seen := map[string]bool{}
	for _, name := range subquery.names {
		w.checkTime()
		folded := lowerASCII(name)
		if seen[folded] || isSpecialName(name) {
			panic(declined("a subquery that has a name twice"))
		}
		seen[folded] = true
	}
	return subquery
}

func (s *scope) findTable(name string) *selection {
	for with := s.with; with != nil; with = with.outer {
		for _, definition := range with.definitions {
			if sameName(definition.Name.Name, name) {
				return s.commonTable(with, definition)
			}
		}
	}
	for _, given := range s.request.Tables {
		if sameName(given.Name, name) {
			return s.storedTable(given)
		}
	}
	panic(declined("a table that was not given"))
}

func (x *execution) commonTable(with *commonTables, definition *ast.CTE) *selection {
	result, wasStarted := with.results[definition]
	if wasStarted && result == nil {
		panic(declined("a recursive table"))
	}
	if wasStarted {
		return result
	}

	with.results[definition] = nil
	result = x.selectRows(definition.Select, with)
	if definition.Columns != nil {
		if len(definition.Columns) != len(result.names) {
			panic(declined("a table with another number of names than of columns"))
		}
		for i, name := range definition.Columns {
			result.names[i] = name.Name
		}
	}
	with.results[definition] = x.withDistinctNames(result)
	return result
}

func (x *execution) storedTable(given Table) *selection {
	const bytesPerColumn = 256
	x.charge(bytesPerColumn * len(given.Columns))
	stored := &selection{names: given.Names, rows: given.Rows, isStored: true}
	if x.isRehearsal {
		stored.rows = 0
	}
	for _, from := range given.Columns {
		c := storedColumn(from, given.Rows)
		if c != nil && x.isRehearsal {
			c = &column{kind: c.kind, dictionary: &dictionary{}}
		}
		stored.columns = append(stored.columns, c)
	}
	return stored
}

// storedColumn copies nothing. It returns nil for a column that has not been read, or is not of so many rows.
func storedColumn(from *table.Column, rows int) *column {
	c := &column{}
	length := len(from.Numbers)
	switch from.Type {
	case table.Integer, table.Boolean:
		c.kind = intKind
		c.vector = vector{ints: reinterpret[int64](from.Numbers), nulls: from.Absent}
	case table.Float:
		c.kind = realKind
		c.vector = vector{reals: reinterpret[float64](from.Numbers), nulls: from.Absent}
	case table.Text, table.Date, table.Datetime:
		c.kind = textKind
		c.codes = from.Codes
		c.dictionary = &dictionary{from.Dictionary}
		length = len(from.Codes)
	default:
		return nil
	}
	if length != rows {
		return nil
	}
	return c
}
