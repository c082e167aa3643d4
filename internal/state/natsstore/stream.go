package natsstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// format is the version of the subjects and messages. Each stream's metadata has it.
	format, formatKey = "1", "mayfly.format"

	// patience outlasts the election of a leader, which takes NATS up to 9 seconds.
	patience = 20 * time.Second
	// answerTime is how long one request is waited for before it is sent again.
	answerTime = 2 * time.Second
)

// JetStream's codes for which its client has no names.
const (
	notClustered jetstream.ErrorCode = 10074
	noPeers      jetstream.ErrorCode = 10005
)

// passing are the codes of a cluster that is between leaders, behind, or busy with an
// earlier write of the same subject or ID.
var passing = []jetstream.ErrorCode{
	10004, noPeers, 10008, 10009, 10118, 10158, 10163, 10167,
	jetstream.JSErrCodeStreamWrongLastSequenceConstant, jetstream.JSErrCodeStreamNotFound,
}

// full are the codes of a server or an account that has no room.
var full = []jetstream.ErrorCode{10002, 10023, 10047, 10077}

// A stream is one of JetStream's, with calls that last through a failover.
type stream struct {
	conn   *natsconn.Conn
	js     jetstream.JetStream
	config jetstream.StreamConfig
	exists atomic.Bool
}

func newStream(conn *natsconn.Conn, js jetstream.JetStream, c jetstream.StreamConfig, replicas int) *stream {
	c.Replicas, c.Metadata = replicas, map[string]string{formatKey: format}
	c.Storage, c.Discard, c.AllowDirect, c.AllowMsgTTL = jetstream.FileStorage, jetstream.DiscardNew, true, true
	c.Duplicates = min(2*patience, cmp.Or(c.MaxAge, 2*patience))
	return &stream{conn: conn, js: js, config: c}
}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

func unanswered(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, nats.ErrDisconnected)
}

func unheard(err error) bool {
	return errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse)
}

// mayPass is true of an error that a later try may not have.
func mayPass(err error) bool {
	return unanswered(err) || unheard(err) || hasCode(err, passing...) || errors.Is(err, natsconn.ErrAway) ||
		errors.Is(err, nats.ErrReconnectBufExceeded) || errors.Is(err, nats.ErrHeadersNotSupported) // as it is until the first connection
}

// try repeats a call until it gets a lasting answer. While no server can be reached
// it gives up at once, unless insist says otherwise.
func (s *stream) try(ctx context.Context, insist func() bool, call func(context.Context) error) error {
	began := time.Now()
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := s.once(ctx, call)
		switch {
		case hasCode(err, full...):
			return fmt.Errorf("%w: %w", store.ErrFull, err)
		case err == nil || !mayPass(err):
			return err
		case errors.Is(err, natsconn.ErrAway) && (insist == nil || !insist()):
			return fmt.Errorf("%w: %w", store.ErrAway, err)
		case time.Since(began) > patience && hasCode(err, noPeers):
			return fmt.Errorf("%w: NATS has too few servers, or too little room, for cluster.replicas: %w", store.ErrAway, err)
		case time.Since(began) > patience:
			return fmt.Errorf("%w: JetStream is off, has lost its quorum, or is barred to this user (%v)", store.ErrAway, err) //nolint:errorlint // it is not the caller's deadline
		}
		select {
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.Canceled) {
				return ctx.Err()
			}
			return fmt.Errorf("%w: JetStream did not answer in time: %w", store.ErrAway, ctx.Err())
		case <-time.After(pause):
		}
	}
}

func (s *stream) once(ctx context.Context, call func(context.Context) error) error {
	if s.conn.Away() {
		return natsconn.ErrAway
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if !s.exists.Load() {
		if _, err := s.find(ctx); err != nil {
			return err
		}
	}
	err := call(ctx)
	if unheard(err) || hasCode(err, jetstream.JSErrCodeStreamNotFound) {
		s.exists.Store(false) // NATS may have come back with an empty disk
	}
	return err
}

// find makes the stream if there is none, and returns its settings.
func (s *stream) find(ctx context.Context) (config jetstream.StreamConfig, err error) {
	found, err := s.js.Stream(ctx, s.config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		config = s.config
		config.Replicas = cmp.Or(config.Replicas, 3)
		if found, err = s.js.CreateStream(ctx, config); s.config.Replicas == 0 && hasCode(err, notClustered) {
			config.Replicas = 1
			found, err = s.js.CreateStream(ctx, config)
		}
		if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // by a node with other settings
			found, err = s.js.Stream(ctx, s.config.Name)
		}
	}
	if err != nil {
		return config, fmt.Errorf("the stream %s: %w", s.config.Name, err)
	}
	switch config = found.CachedInfo().Config; {
	case config.Metadata[formatKey] == "":
		return config, fmt.Errorf("the stream %s is not mayfly's: choose another cluster.name", config.Name)
	case config.Metadata[formatKey] != format:
		return config, fmt.Errorf("the stream %s has format %s, from a newer mayfly: this one reads %s", config.Name, config.Metadata[formatKey], format)
	case !config.AllowMsgTTL:
		return config, errors.New("mayfly needs NATS 2.11 or later")
	}
	s.exists.Store(true)
	return config, nil
}

// conform applies what mayfly has settings for, and keeps all else that an operator has set.
func (s *stream) conform(ctx context.Context) error {
	return s.try(ctx, nil, func(ctx context.Context) error {
		config, err := s.find(ctx)
		replicas := cmp.Or(s.config.Replicas, config.Replicas)
		if err != nil || config.MaxAge == s.config.MaxAge && config.Replicas == replicas {
			return err
		}
		config.MaxAge, config.Duplicates, config.Replicas = s.config.MaxAge, s.config.Duplicates, replicas
		_, err = s.js.UpdateStream(ctx, config)
		return err
	})
}

// publish stores a message once, however often it has to be sent. A message that is
// owed is not given up for a lost connection, and nor is one that may have arrived.
func (s *stream) publish(ctx context.Context, m *nats.Msg, owed bool) error {
	if size := len(m.Data) + len(m.Subject); size > natsconn.MaxMessage-1024 {
		return fmt.Errorf("%d bytes are too many for one entry of a cluster's store", size)
	}
	id, inDoubt := rand.Text(), false
	m.Header.Set(jetstream.MsgIDHeader, id)
	err := s.try(ctx, func() bool { return owed || inDoubt }, func(ctx context.Context) error {
		_, err := s.js.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0))
		inDoubt = inDoubt || unanswered(err)
		return err
	})
	if inDoubt && hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
		// A lone server looks at the revision before the ID, so the conflict may be with our own write.
		if known, failed := s.pulse(ctx, id); known || failed != nil {
			err = failed
		}
	}
	if inDoubt && errors.Is(err, store.ErrAway) {
		return fmt.Errorf("%w: %w", store.ErrMidway, err)
	}
	return err
}

// pulse writes nothing of note to a bucket. It fails unless the leader has a quorum, and
// reports whether a message with the ID has been stored already.
func (s *stream) pulse(ctx context.Context, id string) (known bool, err error) {
	subject := strings.TrimSuffix(s.config.Subjects[0], ">") + "pulse"
	muddled := false // by an earlier pulse with the ID
	err = s.try(ctx, nil, func(ctx context.Context) error {
		ack, err := s.js.Publish(ctx, subject, nil, jetstream.WithMsgID(id), jetstream.WithRetryAttempts(0))
		known, muddled = err == nil && ack.Duplicate, muddled || id != "" && unanswered(err)
		return err
	})
	if known && muddled {
		return false, store.ErrAway
	}
	return known, err
}

func (s *stream) purge(ctx context.Context, subject string) error {
	return s.try(ctx, nil, func(ctx context.Context) error {
		return s.request(ctx, "PURGE", jetstream.StreamPurgeRequest{Subject: subject}, new(any))
	})
}
