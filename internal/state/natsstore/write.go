package natsstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// maxEntry is the most bytes in a message's subject and data. The rest of a message is left for its headers.
	maxEntry = natsconn.MaxMessage - 1024

	// chunkBytes is the most data in one message of an object, or of the audit trail.
	chunkBytes = 256 << 10
)

// An outagePolicy says what a write does while no server can be reached.
type outagePolicy int

const (
	failInOutage outagePolicy = iota
	waitInOutage
)

func newMessage(subject string, data []byte) *nats.Msg {
	return &nats.Msg{Subject: subject, Header: nats.Header{}, Data: data}
}

// publish stores a message once, however often it has to be sent. If the message may have arrived, publish waits
// through an outage whatever the policy, so that it can tell the caller what happened.
func (s *stream) publish(ctx context.Context, m *nats.Msg, policy outagePolicy) error {
	if size := len(m.Data) + len(m.Subject); size > maxEntry {
		return fmt.Errorf("%d bytes are too many for one entry of a cluster's store", size)
	}
	id := rand.Text()
	m.Header.Set(jetstream.MsgIDHeader, id)

	mayHaveArrived := false
	mustWait := func() bool { return policy == waitInOutage || mayHaveArrived }
	err := s.retryThroughOutage(ctx, mustWait, func(ctx context.Context) error {
		_, err := s.js.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0))
		if isUnanswered(err) {
			mayHaveArrived = true
		}
		return err
	})
	if !mayHaveArrived {
		return err
	}

	// A lone server looks at the revision before the ID, so a conflict may be with this very write.
	if hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
		stored, pulseErr := s.pulse(ctx, id)
		if pulseErr != nil {
			err = pulseErr
		} else if stored {
			return nil
		}
	}
	if errors.Is(err, store.ErrAway) {
		return fmt.Errorf("%w: %w", store.ErrMidway, err)
	}
	return err
}

// pulse writes an empty message to a bucket, outside its documents. It fails unless the leader has a quorum. Given the
// ID of a message, it reports whether that message has been stored.
func (s *stream) pulse(ctx context.Context, id string) (stored bool, err error) {
	subject := strings.TrimSuffix(s.config.Subjects[0], ">") + "pulse"
	ambiguous := false // an earlier pulse may have stored the ID itself
	err = s.retry(ctx, func(ctx context.Context) error {
		ack, err := s.js.Publish(ctx, subject, nil, jetstream.WithMsgID(id), jetstream.WithRetryAttempts(0))
		stored = err == nil && ack.Duplicate
		if id != "" && isUnanswered(err) {
			ambiguous = true
		}
		return err
	})
	if stored && ambiguous {
		return false, store.ErrAway
	}
	return stored, err
}

// purge removes all the messages of a subject.
func (s *stream) purge(ctx context.Context, subject string) error {
	return s.retry(ctx, func(ctx context.Context) error {
		return s.request(ctx, "PURGE", jetstream.StreamPurgeRequest{Subject: subject}, new(any))
	})
}
