// Package documents keeps Go values in a store, as JSON with a version.
package documents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mayfly-sandbox/mayfly/store"
)

// documentVersion is the version of every document's JSON.
const documentVersion = 1

type envelope[T any] struct {
	Version int `json:"version"`
	Value   *T  `json:"value"`
}

// Decode returns nil for a document with no value.
func Decode[T any](document store.Document) (*T, error) {
	var e envelope[T]
	if document.Value == nil {
		return nil, nil
	} else if err := json.Unmarshal(document.Value, &e); err != nil {
		return nil, fmt.Errorf("the store's entry for %q is damaged: %w", document.Key, err)
	} else if e.Version != documentVersion {
		return nil, fmt.Errorf("the store's entry for %q has version %d: a newer mayfly wrote it", document.Key, e.Version)
	}
	return e.Value, nil
}

// Encode returns nil for nil.
func Encode[T any](value *T) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	return json.Marshal(envelope[T]{documentVersion, value})
}

// Load returns nil if there is no such document.
func Load[T any](ctx context.Context, s store.Store, bucket store.Bucket, key string) (*T, error) {
	document, err := s.Get(ctx, bucket, key)
	if err != nil {
		return nil, err
	}
	return Decode[T](document)
}

// LoadAll returns the documents whose keys have the prefix.
func LoadAll[T any](ctx context.Context, s store.Store, bucket store.Bucket, prefix string) ([]T, error) {
	documents, err := s.List(ctx, bucket, prefix)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(documents))
	for i, document := range documents {
		value, err := Decode[T](document)
		if err != nil {
			return nil, err
		}
		values[i] = *value
	}
	return values, nil
}

// Update replaces a document with what change makes of it, where nil is none. It
// calls change again whenever someone else got there first.
func Update[T any](ctx context.Context, s store.Store, bucket store.Bucket, key string, change func(*T) (*T, error)) error {
	for {
		document, err := s.Get(ctx, bucket, key)
		if err != nil {
			return err
		}
		value, err := Decode[T](document)
		if err != nil {
			return err
		} else if value, err = change(value); err != nil || value == nil && document.Value == nil {
			return err
		} else if document.Value, err = Encode(value); err != nil {
			return err
		} else if err := s.Swap(ctx, bucket, document); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}
