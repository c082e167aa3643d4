package storetest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/store"
)

func readRecords(t *testing.T, s store.Store, filter store.Filter) []store.Record {
	t.Helper()
	var records []store.Record
	for record, err := range s.Records(t.Context(), filter) {
		noError(t, err)
		records = append(records, record)
	}
	return records
}

func testAudit(t *testing.T, a, b store.Store) {
	const count = 1200 // more than a store is likely to read at once
	handles := []store.Store{a, b}
	for i := range count {
		record := store.Record{ID: strconv.Itoa(i), Time: time.Now(), User: fmt.Sprint("app/", i%3)}
		noError(t, handles[i%2].Append(t.Context(), record))
	}

	cases := []struct {
		filter store.Filter
		want   int // how many records it picks
		step   int // the difference between their IDs
	}{
		{filter: store.Filter{}, want: count, step: 1},
		{filter: store.Filter{User: "app"}, want: count, step: 1},
		{filter: store.Filter{User: "app/0"}, want: count / 3, step: 3},
		{filter: store.Filter{Since: time.Now().Add(time.Hour)}, want: 0},
	}
	for _, c := range cases {
		records := readRecords(t, a, c.filter)
		if len(records) != c.want {
			t.Errorf("%+v picks %d, want %d", c.filter, len(records), c.want)
		}
		for i, record := range records {
			if record.ID != strconv.Itoa(i*c.step) {
				t.Fatalf("with %+v, record %d is %+v", c.filter, i, record)
			}
		}
	}
}

func testLargeRecord(t *testing.T, a, b store.Store) {
	code := strings.Repeat("# more than a message\n", 100_000)
	noError(t, a.Append(t.Context(), store.Record{ID: "large", Time: time.Now(), Code: code}))
	found := readRecords(t, b, store.Filter{ID: "large", Since: time.Now().Add(-time.Hour)})
	if len(found) != 1 || found[0].Code != code {
		t.Errorf("there are %d, or it has changed", len(found))
	}
}

func testCheck(t *testing.T, checker store.Checker, s store.Store) {
	before := readRecords(t, s, store.Filter{})
	noError(t, checker.Check(t.Context()))
	after := readRecords(t, s, store.Filter{})
	if !slices.EqualFunc(before, after, func(a, b store.Record) bool { return a.ID == b.ID }) {
		t.Errorf("the trail had %d records, and now has %d or others", len(before), len(after))
	}
}
