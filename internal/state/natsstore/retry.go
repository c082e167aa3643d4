package natsstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// retryTime is how long a call is repeated. It outlasts the election of a leader, which takes up to 9 seconds.
	retryTime = 20 * time.Second
	// requestTimeout is how long one request is waited for before it is sent again.
	requestTimeout = 2 * time.Second

	firstRetryPause   = 2 * time.Millisecond
	longestRetryPause = 200 * time.Millisecond
)

// These are JetStream's codes for which its client has no names.
const (
	codeAccountExceeded    jetstream.ErrorCode = 10002
	codeClusterIncomplete  jetstream.ErrorCode = 10004
	codeNoPeers            jetstream.ErrorCode = 10005
	codeClusterUnavailable jetstream.ErrorCode = 10008
	codeNotLeader          jetstream.ErrorCode = 10009
	codeNoResources        jetstream.ErrorCode = 10023
	codeStorageExceeded    jetstream.ErrorCode = 10047
	codeNotClustered       jetstream.ErrorCode = 10074
	codeStoreFailed        jetstream.ErrorCode = 10077
	codeStreamOffline      jetstream.ErrorCode = 10118
	codeDuplicateInFlight  jetstream.ErrorCode = 10158
	codeSubjectInFlight    jetstream.ErrorCode = 10163
	codeTooManyRequests    jetstream.ErrorCode = 10167
)

// transientCodes are those of a cluster that is between leaders, behind, or busy with an earlier write of the same
// subject or ID.
var transientCodes = []jetstream.ErrorCode{
	codeClusterIncomplete, codeNoPeers, codeClusterUnavailable, codeNotLeader, codeStreamOffline,
	codeDuplicateInFlight, codeSubjectInFlight, codeTooManyRequests,
	jetstream.JSErrCodeStreamWrongLastSequenceConstant, jetstream.JSErrCodeStreamNotFound,
}

// fullCodes are those of a server or an account that has no space left.
var fullCodes = []jetstream.ErrorCode{codeAccountExceeded, codeNoResources, codeStorageExceeded, codeStoreFailed}

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// isUnanswered reports whether a request may have arrived, though no answer did.
func isUnanswered(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, nats.ErrTimeout) ||
		errors.Is(err, nats.ErrDisconnected)
}

// isUndelivered reports whether NATS had no one to give a request to.
func isUndelivered(err error) bool {
	return errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse)
}

// isDisconnected reports whether a request could not be sent.
func isDisconnected(err error) bool {
	return errors.Is(err, natsconn.ErrAway) ||
		errors.Is(err, nats.ErrReconnectBufExceeded) ||
		errors.Is(err, nats.ErrHeadersNotSupported) // the client says so until it has first connected
}

// isTransient reports whether a later try may not have the error.
func isTransient(err error) bool {
	return isUnanswered(err) || isUndelivered(err) || isDisconnected(err) || hasCode(err, transientCodes...)
}

// retry repeats a call until it gets a lasting answer. It gives up at once if no server can be reached.
func (s *stream) retry(ctx context.Context, call func(context.Context) error) error {
	return s.retryThroughOutage(ctx, func() bool { return false }, call)
}

// retryThroughOutage is retry that also waits for a server to come back, whenever mustWait says so.
func (s *stream) retryThroughOutage(ctx context.Context, mustWait func() bool, call func(context.Context) error) error {
	began := time.Now()
	pause := firstRetryPause
	for {
		err := s.attempt(ctx, call)
		switch {
		case hasCode(err, fullCodes...):
			return fmt.Errorf("%w: %w", store.ErrFull, err)
		case err == nil || !isTransient(err):
			return err
		case errors.Is(err, natsconn.ErrAway) && !mustWait():
			return fmt.Errorf("%w: %w", store.ErrAway, err)
		case time.Since(began) > retryTime:
			return outOfRetries(err)
		}
		if !sleep(ctx, pause) {
			return interrupted(ctx)
		}
		pause = min(2*pause, longestRetryPause)
	}
}

func outOfRetries(last error) error {
	if hasCode(last, codeNoPeers) {
		const cause = "NATS has too few servers, or too little room, for cluster.replicas"
		return fmt.Errorf("%w: %s: %w", store.ErrAway, cause, last)
	}
	const cause = "JetStream is off, has lost its quorum, or is barred to this user"
	//nolint:errorlint // a request's timeout must not pass for the caller's deadline
	return fmt.Errorf("%w: %s (%v)", store.ErrAway, cause, last)
}

func interrupted(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%w: JetStream did not answer in time: %w", store.ErrAway, ctx.Err())
}

// attempt makes the call once, having made the stream if need be.
func (s *stream) attempt(ctx context.Context, call func(context.Context) error) error {
	if s.conn.Away() {
		return natsconn.ErrAway
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if !s.exists.Load() {
		if _, err := s.ensure(ctx); err != nil {
			return err
		}
	}
	err := call(ctx)
	if isUndelivered(err) || hasCode(err, jetstream.JSErrCodeStreamNotFound) {
		s.exists.Store(false) // NATS may have come back with an empty disk
	}
	return err
}
