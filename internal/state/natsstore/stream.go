package natsstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mayfly-sandbox/mayfly/internal/cluster/natsconn"
)

const (
	// format is the version of the subjects and messages. Each stream has it in its metadata, under formatKey.
	format    = "1"
	formatKey = "mayfly.format"

	defaultReplicas = 3

	// duplicateWindow is how long a stream remembers a message's ID. It outlasts all the retries of a write.
	duplicateWindow = 2 * retryTime
)

// An account is what all of a store's streams have in common.
type account struct {
	conn     *natsconn.Conn
	js       jetstream.JetStream
	replicas int
}

// A stream is one of JetStream's, with calls that last through a failover.
type stream struct {
	conn   *natsconn.Conn
	js     jetstream.JetStream
	config jetstream.StreamConfig
	exists atomic.Bool
}

// newStream adds the settings that every stream has. It does not talk to NATS.
func (a account) newStream(config jetstream.StreamConfig) *stream {
	config.Replicas = a.replicas
	config.Metadata = map[string]string{formatKey: format}
	config.Storage = jetstream.FileStorage
	config.Discard = jetstream.DiscardNew
	config.AllowDirect = true
	config.AllowMsgTTL = true
	config.Duplicates = duplicateWindow
	if config.MaxAge > 0 {
		config.Duplicates = min(duplicateWindow, config.MaxAge) // NATS refuses a longer one
	}
	return &stream{conn: a.conn, js: a.js, config: config}
}

// ensure makes the stream if there is none, and returns the settings that it has in NATS.
func (s *stream) ensure(ctx context.Context) (jetstream.StreamConfig, error) {
	found, err := s.js.Stream(ctx, s.config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		found, err = s.create(ctx)
	}
	if err != nil {
		return jetstream.StreamConfig{}, fmt.Errorf("the stream %s: %w", s.config.Name, err)
	}
	config := found.CachedInfo().Config
	if err := checkFormat(config); err != nil {
		return jetstream.StreamConfig{}, err
	}
	s.exists.Store(true)
	return config, nil
}

func (s *stream) create(ctx context.Context) (jetstream.Stream, error) {
	config := s.config
	config.Replicas = cmp.Or(s.config.Replicas, defaultReplicas)
	created, err := s.js.CreateStream(ctx, config)
	if s.config.Replicas == 0 && hasCode(err, codeNotClustered) {
		config.Replicas = 1
		created, err = s.js.CreateStream(ctx, config)
	}
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) { // a node with other settings was quicker
		return s.js.Stream(ctx, s.config.Name)
	}
	return created, err
}

func checkFormat(config jetstream.StreamConfig) error {
	found := config.Metadata[formatKey]
	switch {
	case found == "":
		return fmt.Errorf("the stream %s is not mayfly's: choose another cluster.name", config.Name)
	case found != format:
		return fmt.Errorf("the stream %s has format %s, from a newer mayfly: this one reads %s",
			config.Name, found, format)
	case !config.AllowMsgTTL:
		return errors.New("mayfly needs NATS 2.11 or later")
	}
	return nil
}

// applySettings applies what mayfly has settings for, and keeps all else that an operator has set.
func (s *stream) applySettings(ctx context.Context) error {
	return s.retry(ctx, func(ctx context.Context) error {
		config, err := s.ensure(ctx)
		if err != nil {
			return err
		}
		replicas := cmp.Or(s.config.Replicas, config.Replicas)
		if config.MaxAge == s.config.MaxAge && config.Replicas == replicas {
			return nil
		}
		config.MaxAge = s.config.MaxAge
		config.Duplicates = s.config.Duplicates
		config.Replicas = replicas
		_, err = s.js.UpdateStream(ctx, config)
		return err
	})
}

func (s *stream) replicas(ctx context.Context) (replicas int, err error) {
	err = s.retry(ctx, func(ctx context.Context) error {
		config, err := s.ensure(ctx)
		replicas = config.Replicas
		return err
	})
	return replicas, err
}
