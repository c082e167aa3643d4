// Package documents keeps Go values in a store, as JSON with a version.
package documents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mayfly-sandbox/mayfly/store"
)

// firstVersion is the version of every document whose type is not [Versioned].
const firstVersion = 1

// Versioned is a type that has gained fields which an earlier mayfly must not ignore.
type Versioned interface {
	// Version is the earliest version that can hold the value, so that an earlier mayfly still reads all that it can.
	Version() int
	// LatestVersion is the latest version that the type can hold. It is called on a nil pointer.
	LatestVersion() int
}

func latestVersion[T any]() int {
	if versioned, ok := any((*T)(nil)).(Versioned); ok {
		return versioned.LatestVersion()
	}
	return firstVersion
}

type envelope[T any] struct {
	Version int `json:"version"`
	Value   *T  `json:"value"`
}

// Decode returns the value of a document, or nil if the store has none under its key.
func Decode[T any](document store.Document) (*T, error) {
	if document.Value == nil {
		return nil, nil
	}
	var stored envelope[T]
	err := json.Unmarshal(document.Value, &stored)

	// The version comes first, because a newer value need not fit T.
	if stored.Version > latestVersion[T]() {
		return nil, fmt.Errorf("the store's entry for %q has version %d: a newer mayfly wrote it",
			document.Key, stored.Version)
	}
	if err != nil {
		return nil, fmt.Errorf("the store's entry for %q is damaged: %w", document.Key, err)
	}
	if stored.Version < firstVersion || stored.Value == nil {
		return nil, fmt.Errorf("the store's entry for %q is damaged: it lacks its version or its value", document.Key)
	}
	return stored.Value, nil
}

// Encode returns the stored form of a value, or nil for nil.
func Encode[T any](value *T) ([]byte, error) {
	if value == nil {
		return nil, nil
	}
	version := firstVersion
	if versioned, ok := any(value).(Versioned); ok {
		version = versioned.Version()
	}
	return json.Marshal(envelope[T]{Version: version, Value: value})
}

// Load returns the value under a key, or nil if there is none.
func Load[T any](ctx context.Context, s store.Store, bucket store.Bucket, key string) (*T, error) {
	document, err := s.Get(ctx, bucket, key)
	if err != nil {
		return nil, err
	}
	return Decode[T](document)
}

// LoadAll returns the values whose keys have the prefix, in order of key.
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

// Update replaces the value under a key with what change makes of it. For both, nil stands for no value. If someone
// else writes the key meanwhile, Update calls change again with the new value.
func Update[T any](
	ctx context.Context, s store.Store, bucket store.Bucket, key string, change func(*T) (*T, error),
) error {
	for {
		document, err := s.Get(ctx, bucket, key)
		if err != nil {
			return err
		}
		old, err := Decode[T](document)
		if err != nil {
			return err
		}
		value, err := change(old)
		if err != nil {
			return err
		}
		if old == nil && value == nil {
			return nil
		}
		document.Value, err = Encode(value)
		if err != nil {
			return err
		}
		err = s.Swap(ctx, bucket, document)
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// Put stores a value under a key, in place of any that is there.
func Put[T any](ctx context.Context, s store.Store, bucket store.Bucket, key string, value *T) error {
	return Update(ctx, s, bucket, key, func(*T) (*T, error) { return value, nil })
}

// Delete removes the value under a key. It is no error if there is none. For a [Versioned] type, [Put] nil instead.
func Delete(ctx context.Context, s store.Store, bucket store.Bucket, key string) error {
	return Put[json.RawMessage](ctx, s, bucket, key, nil)
}
