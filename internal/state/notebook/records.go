package notebook

// Each step's state is stored as a record, which never changes. A small state is stored whole, as a snapshot. A large
// one is stored as a delta, which holds only how it differs from the latest snapshot, its base. So a step writes what
// has changed since then, and reading any state takes two records at most.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/mayfly-sandbox/mayfly/internal/state/documents"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// maxDocument is the longest record that is stored as a document. A longer one is a blob.
	maxDocument = 256 << 10

	// minBaseBytes is the size up to which a snapshot is cheap enough to write at every step.
	minBaseBytes = 32 << 10
	// A delta may be 1/deltaShare of its base's size.
	deltaShare = 8
	// maxDeltaSteps is for how many steps one base serves. It bounds how long a deleted variable stays in the store.
	maxDeltaSteps = 100

	// A snapshot has version 1, like every document. A delta has a later one, so that a mayfly which knows only
	// snapshots refuses it.
	snapshotVersion = 1
	deltaVersion    = 2
)

// A recordName says where a record is stored.
type recordName struct {
	Step int    `json:"step"`
	Run  string `json:"run"`
	Blob bool   `json:"blob,omitempty"`
}

func (e Entry) recordName() recordName { return recordName{Step: e.Number, Run: e.Run, Blob: e.Blob} }

// A record has a snapshot or a delta, as its version says. Records are shared, and must not be changed.
type record struct {
	Version  int    `json:"version"`
	Snapshot *State `json:"value,omitempty"`
	Delta    *delta `json:"delta,omitempty"`

	name  recordName
	bytes int // as JSON
}

// snapshotName returns the name of the snapshot that the record is, or is based on.
func (r *record) snapshotName() recordName {
	if r.Delta != nil {
		return r.Delta.Base
	}
	return r.name
}

// loadState returns the latest state of a notebook, which the caller may change, and the snapshot that it came from.
// That is nil before the first step.
func (s *Store) loadState(ctx context.Context, h *Head) (_ State, base *record, _ error) {
	if len(h.Steps) == 0 {
		return State{}.clone(), nil, nil
	}
	latest, err := s.loadRecord(ctx, h, h.Latest().recordName())
	if err != nil {
		return State{}, nil, err
	}
	base, err = s.loadBase(ctx, h, latest)
	if err != nil {
		return State{}, nil, err
	}
	state := base.Snapshot.clone()
	if latest.Delta != nil {
		latest.Delta.apply(&state)
	}
	if state.Format > format {
		return State{}, nil, fmt.Errorf("a newer mayfly wrote the notebook %q, in format %d", h.Name, state.Format)
	}
	return state, base, nil
}

// loadBase returns the snapshot that a record is, or is based on.
func (s *Store) loadBase(ctx context.Context, h *Head, r *record) (*record, error) {
	if r.Delta == nil {
		return r, nil
	}
	base, err := s.loadRecord(ctx, h, r.Delta.Base)
	if err != nil {
		return nil, err
	}
	if base.Snapshot == nil {
		return nil, stateGone(h)
	}
	return base, nil
}

func stateGone(h *Head) error { return fmt.Errorf("the state of the notebook %q is gone", h.Name) }

func (s *Store) loadRecord(ctx context.Context, h *Head, name recordName) (*record, error) {
	if cached := s.cache.get(h.stateKey(name.Run)); cached != nil {
		return cached, nil
	}
	text, err := s.readRecord(ctx, h, name)
	if err != nil {
		return nil, err
	}

	r := &record{name: name, bytes: len(text)}
	err = json.Unmarshal(text, r)
	isSnapshot := r.Version == snapshotVersion && r.Snapshot != nil && r.Delta == nil
	isDelta := r.Version == deltaVersion && r.Delta != nil && r.Snapshot == nil
	if err != nil || (!isSnapshot && !isDelta) {
		_, reason := documents.Decode[State](store.Document{Key: h.Name, Value: text})
		return nil, errors.Join(stateGone(h), reason)
	}
	s.cache.add(h.stateKey(name.Run), r)
	return r, nil
}

func (s *Store) readRecord(ctx context.Context, h *Head, name recordName) ([]byte, error) {
	if !name.Blob {
		document, err := s.store.Get(ctx, store.Notebooks, h.stateKey(name.Run))
		return document.Value, err
	}
	path, err := s.store.Blob(ctx, h.blobName(name.Run))
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// storeState writes the record of a step's state, which must not change afterwards. The base may be nil.
func (s *Store) storeState(ctx context.Context, h *Head, step Entry, state State, base *record) (recordName, error) {
	r, text, err := encodeState(state, step.Number, base)
	if err != nil {
		return recordName{}, err
	}
	r.bytes = len(text)
	r.name = recordName{Step: step.Number, Run: step.Run, Blob: len(text) > maxDocument}

	if r.name.Blob {
		_, err = s.store.PutBlob(ctx, h.blobName(step.Run), bytes.NewReader(text))
	} else {
		err = s.store.Swap(ctx, store.Notebooks, store.Document{Key: h.stateKey(step.Run), Value: text})
	}
	if err != nil {
		return recordName{}, err
	}
	s.cache.add(h.stateKey(step.Run), r)
	return r.name, nil
}

// encodeState makes a delta if that is small beside the base, and otherwise a snapshot.
func encodeState(state State, step int, base *record) (*record, []byte, error) {
	if canServeAsBase(base, state, step) {
		r := &record{Version: deltaVersion, Delta: newDelta(base, state)}
		text, err := json.Marshal(r)
		if err != nil || len(text) <= min(base.bytes/deltaShare, maxDocument) {
			return r, text, err
		}
	}
	r := &record{Version: snapshotVersion, Snapshot: &state}
	text, err := json.Marshal(r)
	return r, text, err
}

func canServeAsBase(base *record, state State, step int) bool {
	if base == nil || base.bytes <= minBaseBytes || step-base.name.Step > maxDeltaSteps {
		return false
	}
	mostlyDeleted := state.inlineSize() < base.Snapshot.inlineSize()/2
	return !mostlyDeleted
}

func (s *Store) deleteRecord(ctx context.Context, h *Head, name recordName) error {
	s.cache.remove(h.stateKey(name.Run))
	if name.Blob {
		return s.store.DeleteBlob(ctx, h.blobName(name.Run))
	}
	document, err := s.store.Get(ctx, store.Notebooks, h.stateKey(name.Run))
	if err != nil || document.Value == nil {
		return err
	}
	document.Value = nil
	return s.store.Swap(ctx, store.Notebooks, document)
}
