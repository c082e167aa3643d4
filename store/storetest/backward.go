package storetest

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-sandbox/mayfly/store"
)

// testBackward holds a store to what its own Records gives, on the trail that testAudit has left.
func testBackward(t *testing.T, reader store.BackwardReader, s store.Store) {
	now := time.Now()
	long := store.Record{ID: "long", User: "odd <\"é\">", Time: now.Add(-48 * time.Hour), Status: "timeout"}
	long.Usage.WallMS = float64(48 * time.Hour / time.Millisecond)
	for _, record := range []store.Record{
		{ID: "own", User: "app", Time: now, Status: "failed", ErrorLine: 3},
		{ID: "alike", User: "apple", Time: now, Code: `"user":"app"`},
		long,
	} {
		noError(t, s.Append(t.Context(), record))
	}
	all := readRecords(t, s, store.Filter{})

	cases := []struct {
		filter store.Filter
		before string
		want   int
	}{
		{filter: store.Filter{}, want: 1203},
		{filter: store.Filter{Since: now.Add(-time.Hour)}, want: 1202},
		{filter: store.Filter{Since: now.Add(24 * time.Hour)}, want: 0},
		{filter: store.Filter{User: "app"}, want: 1201},
		{filter: store.Filter{User: "app", OnlyUser: true}, want: 1},
		{filter: store.Filter{User: long.User, Status: "timeout"}, want: 1},
		{filter: store.Filter{ID: "1"}, want: 1},
		{filter: store.Filter{User: "app/0"}, before: "900", want: 300},
		{filter: store.Filter{User: "app/0"}, before: "901", want: 0}, // that is another user's
		{filter: store.Filter{Status: "failed"}, before: "long", want: 1},
		{filter: store.Filter{}, before: "unknown", want: 0},
	}
	for _, c := range cases {
		var want []string
		for _, record := range all {
			if c.filter.Matches(record) && len(want) < c.want {
				want = append(want, record.ID)
			}
		}
		if got := readBackward(t, reader, c.filter, c.before); len(got) != c.want || !slices.Equal(got, want) {
			t.Errorf("%+v before %q picks %d, want %d", c.filter, c.before, len(got), c.want)
		}
	}
}

// testBackwardThroughLargeRecords adds more bytes than a store is likely to read at once.
func testBackwardThroughLargeRecords(t *testing.T, reader store.BackwardReader, s store.Store) {
	ids := strings.Split("abcdefghijklmnopq", "")
	for _, id := range ids {
		record := store.Record{ID: id, User: "large", Time: time.Now(), Code: strings.Repeat("#", 250<<10)}
		noError(t, s.Append(t.Context(), record))
	}
	if got := readBackward(t, reader, store.Filter{User: "large"}, ""); !slices.Equal(got, ids) {
		t.Errorf("got %q", got)
	}
	if got := readBackward(t, reader, store.Filter{ID: "large"}, ""); len(got) != 1 {
		t.Errorf("of the largest there are %d", len(got))
	}
}

// readBackward returns the IDs, oldest first.
func readBackward(t *testing.T, reader store.BackwardReader, filter store.Filter, before string) []string {
	var ids []string
	for record, err := range reader.RecordsBefore(t.Context(), filter, before) {
		noError(t, err)
		ids = append(ids, record.ID)
	}
	slices.Reverse(ids)
	return ids
}
