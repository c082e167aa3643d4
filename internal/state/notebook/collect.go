package notebook

import (
	"context"
	"errors"
	"time"

	"github.com/mayfly-sandbox/mayfly/store"
)

// A removal deletes one record or blob.
type removal func(context.Context) error

// collect removes what none of the notebook's steps needs.
//
// The holder of a lease can stall and be overtaken. It would then take what the next holder has written for garbage.
// So the lease is proved after the garbage is listed, and nothing is removed in the last half of the lease's term.
func (l *lease) collect(ctx context.Context) error {
	removals, err := l.notebooks.findGarbage(ctx, &l.head)
	failures := []error{err}
	var until time.Time
	for _, remove := range removals {
		if time.Until(until) < leaseTerm*2/3 {
			until, err = l.extend(ctx)
			if err != nil {
				return err
			}
		}
		failures = append(failures, removeBefore(ctx, until.Add(-leaseTerm/2), remove))
	}
	return errors.Join(failures...)
}

func removeBefore(ctx context.Context, deadline time.Time, remove removal) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err := ctx.Err(); err != nil { // a store need not look at its context
		return err
	}
	return remove(ctx)
}

// removeContents removes the records and blobs of a notebook whose head is gone. It needs no lease, because no later
// notebook has the same ID. It ignores errors, which only lose space.
func (s *Store) removeContents(ctx context.Context, id string) {
	removals, _ := s.findGarbage(ctx, &Head{ID: id})
	for _, remove := range removals {
		_ = remove(ctx)
	}
}

// findGarbage lists what none of the head's steps needs. If a listing fails, it still returns what the other found.
func (s *Store) findGarbage(ctx context.Context, h *Head) ([]removal, error) {
	needed, err := s.neededNames(ctx, h)
	if err != nil {
		return nil, err
	}

	var removals []removal
	blobs, blobsErr := s.store.Blobs(ctx, h.blobName(""))
	for _, blob := range blobs {
		if needed[blob.Name] {
			continue
		}
		s.cache.remove(h.stateKey(blob.Name[len(h.blobName("")):])) // it may be a record
		removals = append(removals, func(ctx context.Context) error { return s.store.DeleteBlob(ctx, blob.Name) })
	}
	records, recordsErr := s.store.List(ctx, store.Notebooks, h.stateKey(""))
	for _, document := range records {
		if needed[document.Key] {
			continue
		}
		s.cache.remove(document.Key)
		document.Value = nil
		remove := func(ctx context.Context) error { return s.store.Swap(ctx, store.Notebooks, document) }
		removals = append(removals, remove)
	}
	return removals, errors.Join(blobsErr, recordsErr)
}

// neededNames returns the keys of the documents and the names of the blobs that the head's steps need.
func (s *Store) neededNames(ctx context.Context, h *Head) (map[string]bool, error) {
	needed := map[string]bool{}
	var base *record
	var baseHolders State
	for _, step := range h.Steps {
		r, err := s.loadRecord(ctx, h, step.recordName())
		if err != nil {
			return nil, err
		}
		// Steps that share a base follow each other, so each base is read once.
		if base == nil || base.name != r.snapshotName() {
			base, err = s.loadBase(ctx, h, r)
			if err != nil {
				return nil, err
			}
			baseHolders = base.Snapshot.blobHolders()
		}

		holders := baseHolders.clone()
		if r.Delta != nil {
			r.Delta.Groups.apply(holders.Groups)
			r.Delta.Files.apply(holders.Files)
		}
		for hash := range holders.blobs() {
			needed[h.blobName(hash)] = true
		}
		for _, run := range []string{step.Run, base.name.Run} {
			needed[h.stateKey(run)] = true
			needed[h.blobName(run)] = true
		}
	}
	return needed, nil
}

// blobHolders returns a state with only the files and groups that refer to blobs.
func (s State) blobHolders() State {
	holders := State{Files: s.Files, Groups: map[string]Group{}}
	for id, group := range s.Groups {
		if len(group.Parts) > 0 {
			holders.Groups[id] = group
		}
	}
	return holders
}

// dropRecords removes the records of a step that can no longer be gone back to, unless the step after it needs them.
// It needs no lease, because nothing can come to need them again.
func (s *Store) dropRecords(ctx context.Context, h *Head, dropped, next Entry) error {
	droppedRecord, err := s.loadRecord(ctx, h, dropped.recordName())
	if err != nil {
		return err
	}
	nextRecord, err := s.loadRecord(ctx, h, next.recordName())
	if err != nil {
		return err
	}

	var failures []error
	if droppedRecord.Delta != nil {
		failures = append(failures, s.deleteRecord(ctx, h, droppedRecord.name))
	}
	if snapshot := droppedRecord.snapshotName(); snapshot != nextRecord.snapshotName() {
		failures = append(failures, s.deleteRecord(ctx, h, snapshot))
	}
	return errors.Join(failures...)
}
