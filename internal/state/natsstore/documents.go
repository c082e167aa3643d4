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

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// maxKey keeps a subject within the longest line that NATS will read.
	maxKey = 1024
	// maxFolders is how many of a key's leading parts a listing can be narrowed by.
	maxFolders = 4

	// A message with this header is a tombstone, as NATS's own key-value client writes it.
	operationHeader = "KV-Operation"
	tombstoneLife   = "1h"
)

// keyEncoding hides a key, which is a user's text, so that none of it means anything to NATS.
var keyEncoding = base64.RawURLEncoding

// A bucket is a key-value store. A key's subject has one token for each of its folders, and a last one for the rest.
type bucket struct {
	*stream
	root       string // starts the subject of every document
	separators string // each ends a folder of a key
}

func newBucket(a account, name store.Bucket, separators string) *bucket {
	natsName := a.conn.Name + "_" + string(name)
	prefix := "$KV." + natsName + "."
	stream := a.newStream(jetstream.StreamConfig{
		Name:              "KV_" + natsName,
		Subjects:          []string{prefix + ">"},
		MaxMsgsPerSubject: 1,
		AllowRollup:       true,
		DenyDelete:        true,
	})
	return &bucket{stream: stream, root: prefix + "doc.", separators: separators}
}

// folder returns the start of the subjects of all keys with the prefix, and what that leaves of the prefix.
func (b *bucket) folder(prefix string) (subject, rest string) {
	subject = b.root
	for range maxFolders {
		end := strings.IndexAny(prefix, b.separators) + 1
		if end == 0 {
			break
		}
		subject += keyEncoding.EncodeToString([]byte(prefix[:end])) + "."
		prefix = prefix[end:]
	}
	return subject, prefix
}

func (b *bucket) subject(key string) string {
	folder, rest := b.folder(key)
	return folder + "=" + keyEncoding.EncodeToString([]byte(rest)) // the sign keeps the token from being empty
}

func (b *bucket) key(subject string) (string, error) {
	var key []byte
	for token := range strings.SplitSeq(strings.TrimPrefix(subject, b.root), ".") {
		part, err := keyEncoding.DecodeString(strings.TrimPrefix(token, "="))
		if err != nil {
			return "", fmt.Errorf("the store's entry %s is not mayfly's", subject)
		}
		key = append(key, part...)
	}
	return string(key), nil
}

// holdsDocument is false for nil and for a tombstone.
func (m *message) holdsDocument() bool { return m != nil && m.header.Get(operationHeader) == "" }

func (m *message) document(key string) store.Document {
	if !m.holdsDocument() {
		return store.Document{Key: key}
	}
	// Even an empty value must not be nil, which stands for no document.
	return store.Document{Key: key, Value: append([]byte{}, m.data...), Revision: m.sequence}
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, name store.Bucket, key string) (store.Document, error) {
	b := s.buckets[name]
	m, err := b.get(ctx, query{LastOf: b.subject(key)})
	return m.document(key), err
}

// Swap implements [store.Store].
func (s *Store) Swap(ctx context.Context, name store.Bucket, document store.Document) error {
	if len(document.Key) > maxKey {
		return fmt.Errorf("a key of %d bytes is too long for a cluster's store", len(document.Key))
	}
	b := s.buckets[name]
	subject := b.subject(document.Key)
	expected := document.Revision
	for {
		err := b.write(ctx, subject, document.Value, expected)
		if !hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
			return err
		}
		if document.Revision != 0 {
			return store.ErrConflict
		}

		// The caller saw no document, but NATS counts a tombstone as a revision.
		current, err := b.get(ctx, query{LastOf: subject})
		if err != nil {
			return err
		}
		if current.holdsDocument() {
			return store.ErrConflict
		}
		expected = 0
		if current != nil {
			expected = current.sequence
		}
	}
}

// write stores a value, or a tombstone for nil, if the subject's last message has the expected sequence number.
func (b *bucket) write(ctx context.Context, subject string, value []byte, expected uint64) error {
	m := newMessage(subject, value)
	m.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(expected, 10))
	if value == nil {
		m.Header.Set(operationHeader, "DEL")
		m.Header.Set(jetstream.MsgTTLHeader, tombstoneLife)
	}
	return b.publish(ctx, m, failInOutage)
}

// List implements [store.Store].
func (s *Store) List(ctx context.Context, name store.Bucket, prefix string) ([]store.Document, error) {
	b := s.buckets[name]
	folder, _ := b.folder(prefix)
	found := map[string]store.Document{}
	for m, err := range b.walk(ctx, folder+">", 1) {
		if err != nil {
			return nil, err
		}
		key, err := b.key(m.subject)
		if err != nil {
			return nil, err
		}
		// A key that changes during the walk is met again.
		if m.holdsDocument() && strings.HasPrefix(key, prefix) {
			found[key] = m.document(key)
		} else {
			delete(found, key)
		}
	}
	byKey := func(a, b store.Document) int { return cmp.Compare(a.Key, b.Key) }
	return slices.SortedFunc(maps.Values(found), byKey), nil
}
