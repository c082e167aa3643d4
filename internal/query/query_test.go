package query_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/query"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/countdown"
)

// That the answers are SQLite's is tested in the sandbox, by testdata/tables/generated_queries.py at the root.

const plenty = 1 << 30

var longText = "'" + strings.Repeat("x", 2000) + "'"

// tableOf reads a table t from a header and a function that gives each row.
func tableOf(t testing.TB, header string, rows int, row func(n int) string) []query.Table {
	t.Helper()
	var text strings.Builder
	fmt.Fprintln(&text, header)
	for n := range rows {
		fmt.Fprintln(&text, row(n))
	}
	content := strings.NewReader(text.String())
	read, err := table.Read(t.Context(), content, content.Size(), table.Options{}, &table.Budget{Limit: plenty})
	if err != nil {
		t.Fatal(err)
	}
	return []query.Table{{Name: "t", Names: strings.Split(header, ","), Columns: read.Columns, Rows: read.Rows}}
}

func sampleTable(t testing.TB, rows int) []query.Table {
	return tableOf(t, "n,k,x,word,day", rows, func(n int) string {
		if n%7 == 6 {
			return fmt.Sprintf("%d,,,,", n)
		}
		return fmt.Sprintf("%d,%d,%d.25,w%d,2024-03-%02d", n, n%3, n*7919%1000, n, 1+n%28)
	})
}

func run(ctx context.Context, sql string, tables []query.Table, memory int64) (*query.Result, error) {
	request := query.Request{SQL: sql, Tables: tables, Parameters: map[string]any{"1": int64(2), "2": "w1", "3": nil}}
	result, _, err := query.Run(ctx, request, memory)
	return result, err
}

func nested(depth int, format, innermost string) string {
	for range depth {
		innermost = fmt.Sprintf(format, innermost)
	}
	return innermost
}

func TestAQueryPastALimitIsDeclined(t *testing.T) {
	sum := "n" + strings.Repeat("+n", 90)
	cases := []struct{ sql, reason string }{
		{"select n from t" + strings.Repeat(" ", query.MaxLength), "too long"},
		{"select n from t where n in (1" + strings.Repeat(",1", 3000) + ")", "too many tokens"},
		{"select " + nested(200, "abs(%s)", "n") + " from t", "too deep"},
		{nested(200, "select n from (%s)", "select n from t"), "too deep"},
		{"select " + sum + " a from t where a" + strings.Repeat(" and a", 200), "too big"},
		{"select " + nested(16, "(%s between 0 and 1)", "n") + " from t", "too many steps"},
		{"select *" + strings.Repeat(",*", 500) + " from t", "too many columns"},
		{"select count(*) from t" + strings.Repeat(" join t using (n)", 20), "too many"},
		{"select n from t order by n" + strings.Repeat(",n", 40), "too many keys"},
		{"select count(*) from t, t u", "without an equality"},
		{"with t as (select * from t) select * from t", "recursive"},
		{"select " + nested(30, "replace(%s, 'w', 'ww')", "word") + " from t", "very long"},
		{"select instr(word, " + longText + ") from t", "long text to look for"},
		{"select replace(word, " + longText + ", '') from t", "long text to look for"},
		{"select trim(word, " + longText + ") from t", "long text to look for"},
		{"select word like " + longText + " from t", "long text to look for"},
	}
	tables := sampleTable(t, 10)
	for _, c := range cases {
		_, err := run(t.Context(), c.sql, tables, plenty)
		if !errors.Is(err, query.ErrDeclined) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%.60s: got %v, want %q", c.sql, err, c.reason)
		}
	}
}

// Each of these would take many times the limit.
func TestAQueryKeepsToItsBudget(t *testing.T) {
	const limit = 16 << 20
	queries := []string{
		"select count(*) from t join t u on t.n % 5000 = u.n % 5000 join t v on v.n % 5000 = t.n % 5000",
		"select x + 1" + strings.Repeat(", x + 1", 200) + " from t",
		"select word || " + longText + " from t",
		"select n" + manyAggregates(100) + " from t group by n",
	}
	tables := sampleTable(t, 100_000)
	for _, sql := range queries {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := run(t.Context(), sql, tables, limit)
		runtime.ReadMemStats(&after)

		if !errors.Is(err, query.ErrDeclined) || !strings.Contains(err.Error(), "memory") {
			t.Errorf("%.60s: got %v", sql, err)
		}
		// This counts garbage too.
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4*limit {
			t.Errorf("%.60s: it allocated %d MiB", sql, allocated>>20)
		}
	}
}

func manyAggregates(count int) string {
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, ", sum(t.x + %d)", i)
	}
	return list.String()
}

// Each query is nearly all one loop. It would end with an answer, were that loop not to consult the context.
func TestAQueryStopsWithItsContext(t *testing.T) {
	const consultations = 1000
	oneLongText := tableOf(t, "n,word", 1, func(int) string { return "1," + strings.Repeat("a", 100_000) })
	manyTies := tableOf(t, "n,word", 300, func(n int) string {
		return fmt.Sprint(n, ",", n%2, strings.Repeat("a", 20), n*7919%1000)
	})
	for sql, tables := range map[string][]query.Table{
		"select sum(t.x) from t join t u using (k)": sampleTable(t, 3000),
		"select max(length(word)) from t":           sampleTable(t, 3000),
		"select n from t where word like '%aab'":    oneLongText,
		"select n from t order by word":             manyTies,
	} {
		ctx := countdown.New(t.Context(), consultations)
		if _, err := run(ctx, sql, tables, plenty); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

// The rows are enough for workers to share each step, which the race detector then sees.
func TestWorkersShareAQuery(t *testing.T) {
	const rows = 70_000
	tables := tableOf(t, "n,k", rows, func(n int) string { return fmt.Sprint(n, ",", n*7919%rows) })
	const sql = `select max(t.n) n, min(u.k) k from t join t u on u.n = t.k where t.n >= 0
		group by t.k * 0.5 order by 1 desc`
	result, err := run(t.Context(), sql, tables, plenty)
	if err != nil || result.Rows != rows {
		t.Fatalf("got %v, or not a row for each", err)
	}
	for row, n := range result.Columns[0].Numbers {
		if k := result.Columns[1].Numbers[row]; int(n) != rows-1-row || k != n*7919*7919%rows {
			t.Fatalf("row %d has %d and %d", row, n, k)
		}
	}
}

// With these values the compensated sum is 0 in one order, and 1 in another.
func TestASumThatDependsOnTheOrderOfAJoinIsDeclined(t *testing.T) {
	values := []string{"1e300", "1e100", "1.0", "-1e100", "-1e300"}
	tables := tableOf(t, "n,x", len(values), func(n int) string { return fmt.Sprint(n, ",", values[n]) })
	if _, err := run(t.Context(), "select sum(x) from t", tables, plenty); err != nil {
		t.Error(err)
	}
	_, err := run(t.Context(), "select sum(t.x) from t join t u using (n)", tables, plenty)
	if !errors.Is(err, query.ErrDeclined) {
		t.Errorf("got %v", err)
	}
}

// Whatever the text, a query is answered or declined, and changes no table.
func FuzzQuery(f *testing.F) {
	for _, sql := range []string{
		"select k, count(*), sum(x), min(word) from t where x > ? group by k having n > 0 order by 2 desc limit 2",
		"select distinct upper(word) || k, round(x / k, 1) from t where word not like ?2 or k in (1, ?3)",
		"select t.n, u.word from t left join t u on u.n = t.k and u.x > 1 order by t.n, u.n nulls last",
		"with g(a, b) as (select k, median(x) from t group by 1) select * from g where b >= (select avg(x) from t)",
		"select * from (select n, rank() over (partition by k order by x desc) r from t) where r between 1 and 2",
		"select case k when 1 then x else 0 end, strftime('%Y %W', day, '+1 month'), substr(word, -2, k) from t",
		"select count(distinct word) filter (where k is not null), corr(x, n), quantile(x, 0.1) from t",
		"select coalesce(nullif(k, 1), x), cast(word as int), max(n, k), julianday(day), replace(word, 'w', k) from t",
		"select count(*) from t a, t b where a.word = b.word and a.k = b.x and a.n in (select k from t)",
	} {
		f.Add(sql)
	}
	tables := sampleTable(f, 40)
	contents := func() string {
		var all strings.Builder
		for _, c := range tables[0].Columns {
			fmt.Fprint(&all, c.Numbers, c.Absent, c.Codes, c.Dictionary)
		}
		return all.String()
	}
	before := contents()

	f.Fuzz(func(t *testing.T, sql string) {
		result, err := run(t.Context(), sql, tables, 64<<20)
		if panicked, ok := errors.AsType[*table.PanicError](err); ok {
			t.Fatalf("%v\n%s", panicked.Cause, panicked.Stack)
		}
		if contents() != before {
			t.Fatal("the table has changed")
		}
		if err != nil {
			return
		}
		for _, c := range result.Columns {
			if len(c.Numbers)+len(c.Codes) != result.Rows {
				t.Fatalf("%q does not have %d rows", c.Name, result.Rows)
			}
			for row := range result.Rows {
				c.Cell(row) // This panics at a code outside the dictionary.
			}
		}
	})
}
