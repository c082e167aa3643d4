package natsstore

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A batch ends at either of these.
const batchMessages, batchBytes = 1000, 4 << 20

// A message is as a stream keeps it.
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

// request asks the stream's leader.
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
	} else if status.Error != nil {
		return status.Error
	}
	return json.Unmarshal(reply.Data, answer)
}

// get asks the leader, which has every write that was acknowledged. It returns nil if
// there is no such message.
func (s *stream) get(ctx context.Context, q query) (*message, error) {
	var answer struct {
		Message struct {
			Subject    string
			Seq        uint64
			Hdrs, Data []byte
		}
	}
	err := s.try(ctx, nil, func(ctx context.Context) error { return s.request(ctx, "MSG.GET", q, &answer) })
	if hasCode(err, jetstream.JSErrCodeMessageNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	m := &message{subject: answer.Message.Subject, sequence: answer.Message.Seq, data: answer.Message.Data}
	if len(answer.Message.Hdrs) > 0 {
		m.header, err = nats.DecodeHeadersMsg(answer.Message.Hdrs)
	}
	return m, err
}

// walk yields a subject's messages in order, from a sequence on, and misses none that
// was acknowledged before it began. Any replica may send them in bulk, but the leader
// says where they end, and fills in for a replica that is behind.
func (s *stream) walk(ctx context.Context, subject string, from uint64) iter.Seq2[*message, error] {
	return func(yield func(*message, error) bool) {
		last, err := s.get(ctx, query{LastOf: subject})
		// In a bucket, a key that changes meanwhile moves past the last message.
		moving := s.config.MaxMsgsPerSubject > 0
		for err == nil && last != nil {
			messages, drained := s.batch(ctx, subject, from)
			if len(messages) == 0 {
				var next *message
				if next, err = s.get(ctx, query{NextOf: subject, From: from}); next == nil || err != nil {
					break
				}
				messages = append(messages, next)
			}
			for _, m := range messages {
				if from = m.sequence + 1; !yield(m, nil) {
					return
				}
			}
			if from > last.sequence && (drained || !moving) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// batch returns as many messages as one replica sends with no gap, which may be none,
// and whether they are all that it has.
func (s *stream) batch(ctx context.Context, subject string, from uint64) (messages []*message, drained bool) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	text, err := json.Marshal(query{NextOf: subject, From: from, Batch: batchMessages, MaxBytes: batchBytes})
	replies, failed := s.conn.SubscribeSync(s.conn.NewInbox())
	if errors.Join(err, failed) != nil {
		return nil, false
	}
	defer replies.Unsubscribe() //nolint:errcheck // it fails only if the connection is closed
	if s.conn.PublishRequest(jetstream.DefaultAPIPrefix+"DIRECT.GET."+s.config.Name, replies.Subject, text) != nil {
		return nil, false
	}
	for previous, size := "0", 0; ; {
		reply, err := replies.NextMsgWithContext(ctx)
		if err != nil || reply.Header.Get(jetstream.LastSequenceHeader) != previous {
			return messages, false
		}
		previous, size = reply.Header.Get(jetstream.SequenceHeader), size+reply.Size()
		sequence, err := strconv.ParseUint(previous, 10, 64)
		if err != nil { // it marks the end
			return messages, len(messages) > 0 && len(messages) < batchMessages && size < batchBytes/2
		}
		messages = append(messages, &message{reply.Header.Get(jetstream.SubjectHeader), sequence, reply.Header, reply.Data})
	}
}
