package natsstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// chunk is the most data in one message of an object or of the trail.
	chunk = 256 << 10
	// clockSlack is far more than a node's clock and NATS's differ by.
	clockSlack = time.Hour

	// A page that is longer than a chunk has its start in messages of their own.
	partsHeader, partsSizeHeader = "Mayfly-Parts", "Mayfly-Parts-Size"
)

// A trail is a stream of pages, each of them records as JSON Lines. Records that come
// while one page is being written share the next, so a busy node writes few.
type trail struct {
	*stream
	pages, parts string // the subject of the one, and the root of the other's

	mutex   sync.Mutex
	waiting []*page
	writing bool
}

type page struct {
	lines []byte
	done  chan struct{}
	err   error
}

func newTrail(define func(jetstream.StreamConfig) *stream, name string, retention time.Duration) *trail {
	if retention > 0 {
		retention = max(retention, time.Second) // NATS has a least
	}
	root := name + ".audit."
	config := jetstream.StreamConfig{Name: name + "_audit", Subjects: []string{root + ">"}, MaxAge: retention, DenyDelete: true}
	return &trail{stream: define(config), pages: root + "records", parts: root + "parts."}
}

// Append implements [store.Store].
func (s *Store) Append(ctx context.Context, record store.Record) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	p := s.trail.add(append(line, '\n'))
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", store.ErrMidway, ctx.Err())
	}
}

func (t *trail) add(line []byte) *page {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if n := len(t.waiting); n == 0 || len(t.waiting[n-1].lines)+len(line) > chunk {
		t.waiting = append(t.waiting, &page{done: make(chan struct{})})
	}
	p := t.waiting[len(t.waiting)-1]
	if p.lines = append(p.lines, line...); !t.writing {
		t.writing = true
		go t.writeAll()
	}
	return p
}

func (t *trail) writeAll() {
	for p := t.next(); p != nil; p = t.next() {
		p.err = t.write(context.Background(), p.lines)
		close(p.done)
	}
}

func (t *trail) next() (p *page) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.writing = len(t.waiting) > 0; t.writing {
		p = t.waiting[0]
		t.waiting = slices.Delete(t.waiting, 0, 1)
	}
	return p
}

// write is owed: the code has run.
func (t *trail) write(ctx context.Context, lines []byte) error {
	header := nats.Header{}
	if size := (len(lines) - 1) / chunk * chunk; size > 0 {
		id := rand.Text()
		for part := range slices.Chunk(lines[:size], chunk) {
			if err := t.publish(ctx, &nats.Msg{Subject: t.parts + id, Header: nats.Header{}, Data: part}, true); err != nil {
				return err
			}
		}
		header, lines = nats.Header{partsHeader: {id}, partsSizeHeader: {strconv.Itoa(size)}}, lines[size:]
	}
	return t.publish(ctx, &nats.Msg{Subject: t.pages, Header: header, Data: lines}, true)
}

// read returns nothing for a page whose start has expired.
func (t *trail) read(ctx context.Context, m *message) (lines []byte, err error) {
	id := m.header.Get(partsHeader)
	if id == "" {
		return m.data, nil
	}
	for part, err := range t.walk(ctx, t.parts+id, 1) {
		if err != nil {
			return nil, err
		}
		lines = append(lines, part.data...)
	}
	if strconv.Itoa(len(lines)) != m.header.Get(partsSizeHeader) {
		return nil, nil
	}
	return append(lines, m.data...), nil
}

// Records implements [store.Store].
func (s *Store) Records(ctx context.Context, filter store.Filter) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		if err := s.trail.each(ctx, filter.Since, func(r store.Record) bool { return !filter.Matches(r) || yield(r, nil) }); err != nil {
			yield(store.Record{}, err)
		}
	}
}

// each visits every record since the time, and some before it, until visit returns false.
func (t *trail) each(ctx context.Context, since time.Time, visit func(store.Record) bool) error {
	from := uint64(1)
	if since.After(time.Unix(0, 0)) {
		first, err := t.get(ctx, query{NextOf: t.pages, Since: since.Add(-clockSlack)})
		if first == nil {
			return err
		}
		from = first.sequence
	}
	for m, err := range t.walk(ctx, t.pages, from) {
		if err != nil {
			return err
		}
		lines, err := t.read(ctx, m)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(lines) {
			var record store.Record
			if err := json.Unmarshal(line, &record); err != nil {
				return fmt.Errorf("message %d of the audit trail is damaged: %w", m.sequence, err)
			} else if !visit(record) {
				return nil
			}
		}
	}
	return nil
}
