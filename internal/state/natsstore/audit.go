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

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// clockSkew is far more than a node's clock and NATS's differ by.
	clockSkew = time.Hour
	// minRetention is the shortest that is passed to NATS, which refuses a very short one.
	minRetention = time.Second

	// A page that is longer than a chunk has its start in messages of their own. These headers of the page's last
	// message give the ID in the subject of those parts, and their total size.
	partsHeader     = "Mayfly-Parts"
	partsSizeHeader = "Mayfly-Parts-Size"

	// The message that Check writes is larger than an ordinary record, and NATS removes it after checkLife.
	checkBytes = 4 << 10
	checkLife  = "1s"
)

// A trail is a stream of pages, each of which has records as JSON Lines. Records that come while one page is being
// written share the next, so a busy node writes few messages.
type trail struct {
	*stream
	pagesSubject string
	partsPrefix  string
	checkSubject string

	mutex   sync.Mutex
	waiting []*page
	writing bool // a goroutine is at work on the waiting pages
}

type page struct {
	lines []byte
	done  chan struct{}
	err   error // is set before done is closed
}

func newTrail(a account, retention time.Duration) *trail {
	if retention > 0 {
		retention = max(retention, minRetention)
	}
	root := a.conn.Name + ".audit."
	stream := a.newStream(jetstream.StreamConfig{
		Name:       a.conn.Name + "_audit",
		Subjects:   []string{root + ">"},
		MaxAge:     retention,
		DenyDelete: true,
	})
	return &trail{
		stream:       stream,
		pagesSubject: root + "records",
		partsPrefix:  root + "parts.",
		checkSubject: root + "check",
	}
}

// Append implements [store.Store].
func (s *Store) Append(ctx context.Context, record store.Record) error {
	line, err := encodeRecord(record)
	if err != nil {
		return err
	}
	p := s.trail.enqueue(line)
	select {
	case <-p.done:
		return p.err
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", store.ErrMidway, ctx.Err())
	}
}

func encodeRecord(record store.Record) ([]byte, error) {
	line, err := json.Marshal(record)
	return append(line, '\n'), err
}

// Check implements [store.Checker]. It writes to the trail's stream, on a subject that no reader of records looks at.
func (s *Store) Check(ctx context.Context) error {
	m := newMessage(s.trail.checkSubject, make([]byte, checkBytes))
	m.Header.Set(jetstream.MsgTTLHeader, checkLife)
	return s.trail.publish(ctx, m, failInOutage)
}

// enqueue returns the page with which the line will be written.
func (t *trail) enqueue(line []byte) *page {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	count := len(t.waiting)
	if count == 0 || len(t.waiting[count-1].lines)+len(line) > chunkBytes {
		t.waiting = append(t.waiting, &page{done: make(chan struct{})})
	}
	p := t.waiting[len(t.waiting)-1]
	p.lines = append(p.lines, line...)

	if !t.writing {
		t.writing = true
		go t.writeWaiting()
	}
	return p
}

func (t *trail) writeWaiting() {
	for p := t.dequeue(); p != nil; p = t.dequeue() {
		p.err = t.writePage(context.Background(), p.lines)
		close(p.done)
	}
}

// dequeue returns nil if no page is waiting. The writing goroutine must then end.
func (t *trail) dequeue() *page {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.waiting) == 0 {
		t.writing = false
		return nil
	}
	p := t.waiting[0]
	t.waiting = slices.Delete(t.waiting, 0, 1)
	return p
}

// writePage waits through an outage, because the code has run and must be on record.
func (t *trail) writePage(ctx context.Context, lines []byte) error {
	partsSize := (len(lines) - 1) / chunkBytes * chunkBytes
	last := newMessage(t.pagesSubject, lines[partsSize:])
	if partsSize > 0 {
		id := rand.Text()
		for part := range slices.Chunk(lines[:partsSize], chunkBytes) {
			if err := t.publish(ctx, newMessage(t.partsPrefix+id, part), waitInOutage); err != nil {
				return err
			}
		}
		last.Header.Set(partsHeader, id)
		last.Header.Set(partsSizeHeader, strconv.Itoa(partsSize))
	}
	return t.publish(ctx, last, waitInOutage)
}

// readPage returns the lines of the page that ends in the message, or none if its start has expired.
func (t *trail) readPage(ctx context.Context, last *message) ([]byte, error) {
	id := last.header.Get(partsHeader)
	if id == "" {
		return last.data, nil
	}
	var lines []byte
	for part, err := range t.walk(ctx, t.partsPrefix+id, 1) {
		if err != nil {
			return nil, err
		}
		lines = append(lines, part.data...)
	}
	if strconv.Itoa(len(lines)) != last.header.Get(partsSizeHeader) {
		return nil, nil
	}
	return append(lines, last.data...), nil
}

// Records implements [store.Store].
func (s *Store) Records(ctx context.Context, filter store.Filter) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		visit := func(record store.Record) bool { return !filter.Matches(record) || yield(record, nil) }
		if err := s.trail.visitRecords(ctx, filter.Since, visit); err != nil {
			yield(store.Record{}, err)
		}
	}
}

// visitRecords visits every record since the time, and some before it, until visit returns false.
func (t *trail) visitRecords(ctx context.Context, since time.Time, visit func(store.Record) bool) error {
	from := uint64(1)
	if since.After(time.Unix(0, 0)) {
		first, err := t.get(ctx, query{NextOf: t.pagesSubject, Since: since.Add(-clockSkew)})
		if err != nil || first == nil {
			return err
		}
		from = first.sequence
	}

	for m, err := range t.walk(ctx, t.pagesSubject, from) {
		if err != nil {
			return err
		}
		lines, err := t.readPage(ctx, m)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(lines) {
			var record store.Record
			if err := json.Unmarshal(line, &record); err != nil {
				return fmt.Errorf("message %d of the audit trail is damaged: %w", m.sequence, err)
			}
			if !visit(record) {
				return nil
			}
		}
	}
	return nil
}
