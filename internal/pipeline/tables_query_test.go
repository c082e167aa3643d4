package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/scripted"
)

// queryOf returns the request for a query of a table t, which has the first column of the first file.
func queryOf(sql string) string {
	return fmt.Sprintf(`{"sql": %q, "tables": {"t": [{"name": "n", "handle": 0, "number": 0}]}}`, sql)
}

func openInput(t *testing.T, g *scripted.Guest) {
	t.Helper()
	if _, err := g.Ask("table", packed("a.csv", "{}")); err != nil {
		t.Error(err)
	}
}

// takeResult returns how many bytes the host had left of a result.
func takeResult(g *scripted.Guest) (size int) {
	for {
		piece, err := g.Ask("result", "")
		if err != nil {
			return size
		}
		size += len(piece)
	}
}

func TestAQueryReadsOnlyTheColumnsThatItsRunHasOpened(t *testing.T) {
	converse(t, "n\n1\n2\n", func(g *scripted.Guest) {
		good := queryOf("select n from t")
		if _, err := g.Ask("query", good); err == nil {
			t.Error("it was answered before any table was open")
		}
		openInput(t, g)
		for _, forged := range []string{
			strings.Replace(good, `"handle": 0`, `"handle": 1`, 1),
			strings.Replace(good, `"handle": 0`, `"handle": -1`, 1),
			strings.Replace(good, `"number": 0`, `"number": 1`, 1),
			strings.Replace(good, `{"sql"`, `{"parameters": {"1": {"real": "x"}}, "sql"`, 1),
			`{"sql": "select * from t", "tables": {"t": []}}`,
			queryOf("select * from a"),
			queryOf("delete from t"),
			"",
		} {
			if _, err := g.Ask("query", forged); err == nil {
				t.Errorf("%s was answered", forged)
			}
		}
		if _, err := g.Ask("query", good); err != nil || takeResult(g) != 2*8 {
			t.Errorf("the query gave %v, or not two integers", err)
		}
	})
}

func TestAResultCountsAgainstTheMemoryLimitUntilItIsTaken(t *testing.T) {
	const rows = 400_000
	// Each result takes over half of the limit.
	big := queryOf("select n+1, n+2, n+3, n+4, n+5, n+6 from t")
	upload := func(g *scripted.Guest) (err error) {
		defer func() { _, _ = g.Ask("upload", "") }()
		for i := 0; i < 12 && err == nil; i++ {
			_, err = g.Ask("upload", strings.Repeat("x", 1<<20))
		}
		return err
	}
	converse(t, "n\n"+strings.Repeat("1\n", rows), func(g *scripted.Guest) {
		openInput(t, g)
		for range 3 {
			if _, err := g.Ask("query", big); err != nil {
				t.Errorf("after a result that was not taken: %v", err)
			}
		}
		if err := upload(g); !isOutOfMemory(err) {
			t.Errorf("beside a result, an upload gave %v", err)
		}
		if size := takeResult(g); size != 6*8*rows {
			t.Errorf("the result has %d bytes", size)
		}
		if err := upload(g); err != nil {
			t.Errorf("after the result, an upload gave %v", err)
		}
		if _, err := g.Ask("query", queryOf("select n+0"+strings.Repeat(", n+0", 9)+" from t")); err == nil {
			t.Error("a query took more than the table had left of the limit")
		}
	})
}

func TestAQueryCountsAgainstTheRunsTimeAndMemory(t *testing.T) {
	const rows = 3000
	slow := "select count(*)"
	for i := range 400 {
		slow += fmt.Sprintf(", sum(t.n + %d)", i)
	}
	f := newFixture(t)
	f.args.Limits.Job.Memory = 512 << 20
	f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
		openInput(t, g)
		_, err := g.Ask("query", queryOf("select count(*) from t join t u using (n)"))
		takeResult(g)
		return success, err
	}
	ones := pipeline.File{Name: "a.csv", Data: []byte("n\n" + strings.Repeat("1\n", rows))}
	request := pipeline.Request{Files: []pipeline.File{ones}}
	if used := f.run(request, engines.Success).Usage.PeakMemoryBytes; used < 8*rows*rows {
		t.Errorf("the join's pairs are not in the %d bytes that were used", used)
	}

	f = newFixture(t)
	f.args.Limits.Job.Memory = 512 << 20
	f.args.Limits.Job.Time = 500 * time.Millisecond
	f.base.Script = func(g *scripted.Guest) (engines.Outcome, error) {
		_, _ = g.Ask("table", packed("a.csv", "{}")) // On a slow machine the time may end here.
		if _, err := g.Ask("query", queryOf(slow+" from t join t u using (n)")); err == nil {
			t.Error("the query ran to its end")
		}
		return g.Spin()
	}
	f.run(request, engines.Timeout)
}
