package notebook

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

// HeadPrefix starts the keys of the documents that [Visit] takes.
const HeadPrefix = headPrefix

// IsRecord reports whether a key is that of a step's record, which counts only while a head refers to it.
func IsRecord(key string) bool { return strings.HasPrefix(key, "state\n") }

// Visit asks the store for every record and blob that a head's steps need. It goes on past a fault, and returns the
// first. It starts with the latest step, whose parts will be the last to be deleted.
//
// The notebook exists if the head has a step.
func Visit(ctx context.Context, s store.Store, head store.Document) (exists bool, _ error) {
	h, err := documents.Decode[Head](head)
	if err != nil {
		return false, err
	}
	notebooks := NewStore(s, Limits{})
	visited := map[string]bool{}
	var fault error
	for last := range slices.Backward(h.Steps) {
		earlier := *h
		earlier.Steps = h.Steps[:last+1]
		if err := notebooks.visitState(ctx, &earlier, visited); err != nil {
			const where = "step %d of %q's notebook %q: %w"
			fault = cmp.Or(fault, fmt.Errorf(where, earlier.Latest().Number, h.User, h.Name, err))
		}
	}
	return len(h.Steps) > 0, fault
}

// visitState visits what the latest state needs, apart from the blobs whose hashes are in visited.
func (s *Store) visitState(ctx context.Context, h *Head, visited map[string]bool) error {
	state, _, err := s.loadState(ctx, h)
	if err != nil {
		return err
	}
	sizes := state.blobs()
	maps.DeleteFunc(sizes, func(hash string, _ int64) bool { return visited[hash] })
	var fault error
	for hash, size := range sizes {
		visited[hash] = true
		fault = cmp.Or(fault, s.visitBlob(ctx, h.blobName(hash), size))
	}
	return fault
}

func (s *Store) visitBlob(ctx context.Context, name string, size int64) error {
	path, err := s.store.Blob(ctx, name)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Size() != size {
		return fmt.Errorf("the blob %s has %d bytes, and should have %d", name, info.Size(), size)
	}
	return nil
}
