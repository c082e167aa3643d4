// Package backward picks records from an audit trail that a store reads backwards, as lines of JSON.
package backward

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"time"

	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// clockSkew is far more than the clocks of a store's writers differ by.
	clockSkew = time.Hour

	// sampleInterval is how many lines are passed over before one is decoded to see how far back the reading has got.
	sampleInterval = 256
)

// Pick implements [store.BackwardReader] on a store's lines, which come newest first.
//
// No store has an index of its trail, so most of the work is in passing over other users' records. Searching a line's
// text is far quicker than decoding it, and only a line that may be wanted is decoded.
func Pick(lines iter.Seq2[[]byte, error], filter store.Filter, before string) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		wanted := filter
		seeking := before != ""
		if seeking {
			wanted = store.Filter{ID: before, User: filter.User, OnlyUser: filter.OnlyUser}
		}
		marks := marksOf(wanted)

		count := 0
		for line, err := range lines {
			if err != nil {
				yield(store.Record{}, err)
				return
			}
			count++
			if count%sampleInterval != 0 && !hasAll(line, marks) {
				continue
			}
			var record store.Record
			if err := json.Unmarshal(line, &record); err != nil {
				yield(store.Record{}, fmt.Errorf("a record of the audit trail is damaged: %w", err))
				return
			}

			switch {
			case isLongBefore(record, filter.Since):
				return
			case !wanted.Matches(record):
			case seeking:
				seeking = false
				wanted = filter
				marks = marksOf(filter)
			case !yield(record, nil):
				return
			}
		}
	}
}

// isLongBefore reports whether all records that were appended before this one are from before a time. A record has
// the time at which its run began, but is appended when that ends.
func isLongBefore(record store.Record, since time.Time) bool {
	ended := record.Time.Add(time.Duration(record.Usage.WallMS * float64(time.Millisecond)))
	return ended.Add(clockSkew).Before(since)
}

// plainStart finds the start of a text that JSON spells just as it is.
var plainStart = regexp.MustCompile(`^[\w ./@:-]*`)

// marksOf returns texts that are in the line of every record that the filter picks, and in few others.
func marksOf(filter store.Filter) [][]byte {
	var marks [][]byte
	fields := map[string]string{"id": filter.ID, "user": filter.User, "status": filter.Status, "engine": filter.Engine}
	for name, value := range fields {
		if value != "" {
			marks = append(marks, []byte(`"`+name+`":"`+plainStart.FindString(value)))
		}
	}
	if filter.Egress {
		marks = append(marks, []byte(`"egress":`))
	}
	return marks
}

func hasAll(line []byte, marks [][]byte) bool {
	for _, mark := range marks {
		if !bytes.Contains(line, mark) {
			return false
		}
	}
	return true
}
