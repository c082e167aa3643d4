package natsstore

import (
	"context"
	"encoding/json"
	"iter"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A batch ends at either of these limits.
const (
	batchMessages = 1000
	batchBytes    = 4 << 20
)

// A message is one that a stream has stored.
type message struct {
	subject  string
	sequence uint64
	header   nats.Header
	data     []byte
}

// A query is the request of JetStream's MSG.GET and DIRECT.GET.
type query struct {
	LastOf string    `json:"last_by_subj,omitempty"`
	NextOf string    `json:"next_by_subj,omitempty"`
	From   uint64    `json:"seq,omitempty"`
	Since  time.Time `json:"start_time,omitzero"`

	Batch    int `json:"batch,omitempty"`
	MaxBytes int `json:"max_bytes,omitempty"`
}

// request sends one request of the stream API to the stream's leader, and decodes its answer.
func (s *stream) request(ctx context.Context, verb string, request, answer any) error {
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	reply, err := s.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM."+verb+"."+s.config.Name, text)
	if err != nil {
		return err
	}
	var status struct{ Error *jetstream.APIError }
	if err := json.Unmarshal(reply.Data, &status); err != nil {
		return err
	}
	if status.Error != nil {
		return status.Error
	}
	return json.Unmarshal(reply.Data, answer)
}

// get asks the leader, which has every write that was acknowledged. It returns nil if there is no such message.
func (s *stream) get(ctx context.Context, q query) (*message, error) {
	var answer struct {
		Message struct {
			Subject string
			Seq     uint64
			Hdrs    []byte
			Data    []byte
		}
	}
	err := s.retry(ctx, func(ctx context.Context) error { return s.request(ctx, "MSG.GET", q, &answer) })
	if hasCode(err, jetstream.JSErrCodeMessageNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	m := &message{subject: answer.Message.Subject, sequence: answer.Message.Seq, data: answer.Message.Data}
	if len(answer.Message.Hdrs) > 0 {
		m.header, err = nats.DecodeHeadersMsg(answer.Message.Hdrs)
	}
	return m, err
}

// walk yields a subject's messages in order, from a sequence number on. It misses none that was acknowledged before it
// began: any replica may send the messages in bulk, but the leader says where they end.
func (s *stream) walk(ctx context.Context, subject string, from uint64) iter.Seq2[*message, error] {
	return func(yield func(*message, error) bool) {
		if err := s.visit(ctx, subject, from, func(m *message) bool { return yield(m, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (s *stream) visit(ctx context.Context, subject string, from uint64, visit func(*message) bool) error {
	last, err := s.get(ctx, query{LastOf: subject})
	if err != nil || last == nil {
		return err
	}
	// In a bucket, a key that changes meanwhile moves past what was the last message, and has to be followed there.
	messagesMove := s.config.MaxMsgsPerSubject > 0
	for {
		messages, drained, err := s.next(ctx, subject, from)
		if err != nil || len(messages) == 0 {
			return err
		}
		for _, m := range messages {
			if !visit(m) {
				return nil
			}
			from = m.sequence + 1
		}
		if from > last.sequence && (drained || !messagesMove) {
			return nil
		}
	}
}

// next returns a batch from a replica. If the replica is behind, it returns one message from the leader.
func (s *stream) next(ctx context.Context, subject string, from uint64) (messages []*message, drained bool, err error) {
	messages, drained = s.batch(ctx, subject, from)
	if len(messages) > 0 {
		return messages, drained, nil
	}
	m, err := s.get(ctx, query{NextOf: subject, From: from})
	if err != nil || m == nil {
		return nil, false, err
	}
	return []*message{m}, false, nil
}

// batch returns as many messages as one replica sends with no gap, and whether they are all that it has. It has no
// error, because the caller asks the leader if it gets none.
func (s *stream) batch(ctx context.Context, subject string, from uint64) (messages []*message, drained bool) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	replies, err := s.requestBatch(query{NextOf: subject, From: from, Batch: batchMessages, MaxBytes: batchBytes})
	if err != nil {
		return nil, false
	}
	defer replies.Unsubscribe() //nolint:errcheck // it fails only if the connection is closed

	previous := "0"
	size := 0
	for {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil || reply.Header.Get(jetstream.LastSequenceHeader) != previous {
			return messages, false
		}
		previous = reply.Header.Get(jetstream.SequenceHeader)
		size += reply.Size()

		sequence, err := strconv.ParseUint(previous, 10, 64)
		if err != nil { // a reply with no sequence number marks the end of the batch
			wellBelowLimits := len(messages) < batchMessages && size < batchBytes/2
			return messages, len(messages) > 0 && wellBelowLimits
		}
		messages = append(messages, &message{
			subject:  reply.Header.Get(jetstream.SubjectHeader),
			sequence: sequence,
			header:   reply.Header,
			data:     reply.Data,
		})
	}
}

// requestBatch returns the subscription on which the replies will come.
func (s *stream) requestBatch(q query) (*nats.Subscription, error) {
	text, err := json.Marshal(q)
	if err != nil {
		return nil, err
	}
	replies, err := s.conn.SubscribeSync(s.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	err = s.conn.PublishRequest(jetstream.DefaultAPIPrefix+"DIRECT.GET."+s.config.Name, replies.Subject, text)
	if err != nil {
		_ = replies.Unsubscribe() // the first error says more
		return nil, err
	}
	return replies, nil
}
