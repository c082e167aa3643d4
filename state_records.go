package mayfly

import (
	"context"
	"iter"

	"github.com/mayfly-sandbox/mayfly/store"
)

// Records yields the records of the audit trail that match the filter, oldest first. An error is the last thing that
// it yields. The records are read a page at a time, so a long trail takes little memory.
func (s *State) Records(ctx context.Context, filter store.Filter) iter.Seq2[store.Record, error] {
	return s.store.Records(ctx, filter)
}
