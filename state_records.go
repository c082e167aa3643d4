package mayfly

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/mayfly-sandbox/mayfly/store"
)

// ErrNoRecord means that the audit trail has no record of a run, or none that the filter picks.
var ErrNoRecord = errors.New("there is no record of this run")

const (
	// maxPageBytes ends a [RecordPage] early, since a record can hold a run's code.
	maxPageBytes = 8 << 20
	// callBytes is about what the account of one call of a tool takes.
	callBytes = 200

	// admissionTime is far longer than it takes a run to get its ID.
	admissionTime = time.Hour
)

// Records yields the records of the audit trail that match the filter, oldest first. An error is the last thing that
// it yields. The records are read a page at a time, so a long trail takes little memory.
func (s *State) Records(ctx context.Context, filter store.Filter) iter.Seq2[store.Record, error] {
	return s.store.Records(ctx, filter)
}

// A RecordPage is a part of the audit trail.
type RecordPage struct {
	Records []store.Record `json:"runs" doc:"Oldest first"`

	// Before gets the page before this one. It is empty if there is none.
	Before string `json:"before,omitempty" doc:"Send it as before, to get earlier runs. It is absent if there are none"`
}

// NewestRecords returns the newest records that match the filter. There are as many as the limit, unless they are few
// or very large.
//
// If before is not empty, it is the ID of a run, and only records from before that run's are returned. The error is
// [ErrNoRecord] if that is not a run of the filter's user.
func (s *State) NewestRecords(ctx context.Context, filter store.Filter, before string, limit int) (RecordPage, error) {
	if limit < 1 {
		return RecordPage{}, invalid("the limit of a page of records must be 1 or more")
	}
	if earliest := earliestTimeOf(filter.ID); earliest.After(filter.Since) {
		filter.Since = earliest
	}

	page := RecordPage{Records: []store.Record{}}
	size := 0
	for record, err := range s.recordsBefore(ctx, filter, before, limit+1) {
		if err != nil {
			return RecordPage{}, err
		}
		if len(page.Records) == limit || size > maxPageBytes {
			page.Before = page.Records[len(page.Records)-1].ID
			break
		}
		page.Records = append(page.Records, record)
		size += len(record.Code) + len(record.Error) + callBytes*len(record.Calls)
		if filter.ID != "" {
			break // no two runs have the same ID
		}
	}
	slices.Reverse(page.Records)

	if len(page.Records) == 0 && before != "" {
		// A wrong ID must not pass for the start of the trail.
		_, err := s.FindRecord(ctx, store.Filter{ID: before, User: filter.User, OnlyUser: filter.OnlyUser})
		return page, err
	}
	return page, nil
}

// FindRecord returns the newest record that matches the filter, which as a rule has an ID. The error may be
// [ErrNoRecord].
func (s *State) FindRecord(ctx context.Context, filter store.Filter) (store.Record, error) {
	page, err := s.NewestRecords(ctx, filter, "", 1)
	if err != nil {
		return store.Record{}, err
	}
	if len(page.Records) == 0 {
		return store.Record{}, ErrNoRecord
	}
	return page.Records[0], nil
}

// earliestTimeOf uses the time that is in a run's ID to bound the search for its record. It is zero for any other text.
func earliestTimeOf(id string) time.Time {
	parsed, err := uuid.Parse(id)
	if err != nil || parsed.Version() != 7 {
		return time.Time{}
	}
	return time.Unix(parsed.Time().UnixTime()).Add(-admissionTime)
}

// recordsBefore is [store.BackwardReader] for any store. It may stop once it has yielded the number that is needed.
func (s *State) recordsBefore(
	ctx context.Context, filter store.Filter, before string, needed int,
) iter.Seq2[store.Record, error] {
	if reader, ok := s.store.(store.BackwardReader); ok {
		return reader.RecordsBefore(ctx, filter, before)
	}
	return func(yield func(store.Record, error) bool) {
		records, err := s.readForward(ctx, filter, before, needed)
		if err != nil {
			yield(store.Record{}, err)
			return
		}
		for _, record := range slices.Backward(records) {
			if !yield(record, nil) {
				return
			}
		}
	}
}

// readForward returns the last few matching records before a run's, or none if that run is not the user's.
func (s *State) readForward(ctx context.Context, filter store.Filter, before string, few int) ([]store.Record, error) {
	owner := store.Filter{User: filter.User, OnlyUser: filter.OnlyUser}
	var records []store.Record
	for record, err := range s.store.Records(ctx, owner) {
		if err != nil {
			return nil, err
		}
		if before != "" && record.ID == before && owner.Matches(record) {
			return records, nil
		}
		if filter.Matches(record) {
			records = append(records, record)
			records = records[max(0, len(records)-few):]
		}
	}
	if before != "" {
		return nil, nil
	}
	return records, nil
}
