package natsstore

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// maxKey keeps a subject within the line that NATS will read.
	maxKey = 1024
	// maxFolders is how many of a key's leading parts a listing can be narrowed by.
	maxFolders = 4

	operationHeader = "KV-Operation"
	tombstoneLife   = "1h"
)

// A bucket is a key-value store.
type bucket struct {
	*stream
	root       string // of its subjects
	separators string // end the folders of a key
}

func newBucket(define func(jetstream.StreamConfig) *stream, name, separators string) *bucket {
	root := "$KV." + name + "."
	return &bucket{define(jetstream.StreamConfig{
		Name: "KV_" + name, Subjects: []string{root + ">"}, MaxMsgsPerSubject: 1, AllowRollup: true, DenyDelete: true,
	}), root, separators}
}

// Keys are users' text. In base64 none of it means anything to NATS.
var spelling = base64.RawURLEncoding

// folder returns the subject under which all keys with the prefix are, and the rest of it.
func (b *bucket) folder(prefix string) (subject, rest string) {
	subject = b.root + "doc."
	for range maxFolders {
		end := strings.IndexAny(prefix, b.separators) + 1
		if end == 0 {
			break
		}
		subject, prefix = subject+spelling.EncodeToString([]byte(prefix[:end]))+".", prefix[end:]
	}
	return subject, prefix
}

func (b *bucket) subject(key string) string {
	folder, rest := b.folder(key)
	return folder + "=" + spelling.EncodeToString([]byte(rest)) // no token may be empty
}

func (b *bucket) key(subject string) (string, error) {
	var key []byte
	for token := range strings.SplitSeq(strings.TrimPrefix(subject, b.root+"doc."), ".") {
		var err error
		if key, err = spelling.AppendDecode(key, []byte(strings.TrimPrefix(token, "="))); err != nil {
			return "", fmt.Errorf("the store's entry %s is not mayfly's", subject)
		}
	}
	return string(key), nil
}

func (m *message) holdsDocument() bool { return m != nil && m.header.Get(operationHeader) == "" }

func (m *message) document(key string) store.Document {
	if !m.holdsDocument() {
		return store.Document{Key: key}
	}
	return store.Document{Key: key, Value: append([]byte{}, m.data...), Revision: m.sequence}
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, name store.Bucket, key string) (store.Document, error) {
	b := s.buckets[name]
	m, err := b.get(ctx, query{LastOf: b.subject(key)})
	return m.document(key), err
}

// Swap implements [store.Store].
func (s *Store) Swap(ctx context.Context, name store.Bucket, d store.Document) error {
	if len(d.Key) > maxKey {
		return fmt.Errorf("a key of %d bytes is too long for a cluster's store", len(d.Key))
	}
	b := s.buckets[name]
	for expected := d.Revision; ; {
		m := &nats.Msg{Subject: b.subject(d.Key), Header: nats.Header{}, Data: d.Value}
		if m.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(expected, 10)); d.Value == nil {
			m.Header.Set(operationHeader, "DEL")
			m.Header.Set(jetstream.MsgTTLHeader, tombstoneLife)
		}
		if err := b.publish(ctx, m, false); !hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
			return err
		} else if d.Revision != 0 {
			return store.ErrConflict
		}
		// To the caller there is no document, but NATS counts a tombstone as a revision.
		current, err := b.get(ctx, query{LastOf: m.Subject})
		if err != nil {
			return err
		} else if current.holdsDocument() {
			return store.ErrConflict
		}
		expected = cmp.Or(current, new(message)).sequence
	}
}

// List implements [store.Store].
func (s *Store) List(ctx context.Context, name store.Bucket, prefix string) ([]store.Document, error) {
	b, found := s.buckets[name], map[string]store.Document{}
	folder, _ := b.folder(prefix)
	for m, err := range b.walk(ctx, folder+">", 1) {
		if err != nil {
			return nil, err
		}
		key, err := b.key(m.subject)
		if err != nil {
			return nil, err
		} else if delete(found, key); m.holdsDocument() && strings.HasPrefix(key, prefix) {
			found[key] = m.document(key)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b store.Document) int { return cmp.Compare(a.Key, b.Key) }), nil
}
