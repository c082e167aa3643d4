package natsstore

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/state/backward"
	"github.com/mayfly-sandbox/mayfly/store"
)

// RecordsBefore implements [store.BackwardReader].
func (s *Store) RecordsBefore(ctx context.Context, filter store.Filter, id string) iter.Seq2[store.Record, error] {
	lines := func(yield func([]byte, error) bool) {
		if err := s.trail.visitBackward(ctx, func(line []byte) bool { return yield(line, nil) }); err != nil {
			yield(nil, err)
		}
	}
	return backward.Pick(lines, filter, id)
}

// visitBackward visits the lines of the trail from the newest on, until visit returns false. NATS reads only forwards,
// so it reads one stretch of the stream after another, each further back than the last.
func (t *trail) visitBackward(ctx context.Context, visit func(line []byte) bool) error {
	first, err := t.get(ctx, query{NextOf: t.pagesSubject, From: 1})
	if err != nil || first == nil {
		return err
	}
	last, err := t.get(ctx, query{LastOf: t.pagesSubject})
	if err != nil || last == nil {
		return err
	}

	for end := last.sequence + 1; end > first.sequence; {
		var messages []*message
		messages, end, err = t.readStretch(ctx, first.sequence, end)
		if err != nil {
			return err
		}
		for _, m := range slices.Backward(messages) {
			page, err := t.readPage(ctx, m)
			if err != nil {
				return err
			}
			for _, line := range slices.Backward(slices.Collect(bytes.Lines(page))) {
				if !visit(line) {
					return nil
				}
			}
		}
	}
	return nil
}

// readStretch returns the pages from a sequence number of its choice up to just before the end, and that number. They
// take no more memory than a batch does.
func (t *trail) readStretch(ctx context.Context, first, end uint64) (messages []*message, start uint64, err error) {
	start = end - min(end-first, batchMessages)
	size := 0
	for m, err := range t.walk(ctx, t.pagesSubject, start) {
		if err != nil {
			return nil, 0, err
		}
		if m.sequence >= end {
			break
		}
		messages = append(messages, m)
		size += len(m.data)
		for size > batchBytes {
			size -= len(messages[0].data)
			start = messages[0].sequence + 1
			messages = slices.Delete(messages, 0, 1)
		}
		if m.sequence == end-1 {
			break // this spares a batch that would only show that the stretch has ended
		}
	}
	return messages, start, nil
}
