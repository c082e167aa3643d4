package gvisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

var (
	errStagingUnseen = errors.New("the container does not see the staging folder")
	errTooSmall      = errors.New("the container ran out of memory as it started")
	errNotGVisor     = errors.New("the container is not running under gVisor, although the runtime runsc was " +
		"asked for, so it was given no code: check that runsc is gVisor, and that the engine does not ignore " +
		"a container's runtime, as Podman may")
)

// gVisorBanner matches the first line of gVisor's kernel log.
var gVisorBanner = regexp.MustCompile(`^<\d>\[ *[\d.]+\] Starting gVisor`)

// noDeadline lets a container wait for as long as its stdin is open.
const noDeadline = time.Duration(math.MaxInt64)

// A hello is the supervisor's first message, which it sends again when it is asked. No code has been sent by then,
// so it can be believed.
type hello struct {
	Kernel string   // the first line of the kernel's log, or nothing if that cannot be read
	Inputs []string // what it sees in /inputs
	Memory int64    // the bytes that the container holds and the kernel cannot reclaim
}

// becomeReady returns once the container has shown what it is, and its worker is waiting for the job.
func (s *sandbox) becomeReady(o order) error {
	// The worker of a restored container has asked for its job before it was saved.
	if o.checkpoint != "" {
		h, err := s.askHello(o.wait)
		if err != nil {
			return err
		}
		return s.checkSurroundings(h)
	}

	first, err := s.handshake()
	if err != nil || !s.warm {
		return err
	}
	warm, err := s.askHello(o.wait)
	s.growth = footprint(max(warm.Memory-first.Memory, 0))
	return err
}

// handshake sends the runner, checks what it finds around it, and waits for the worker's request for its job.
func (s *sandbox) handshake() (hello, error) {
	_, _ = s.attached.Conn.Write(runnerSources()) // If the container has gone, reading will say why.

	first, err := s.receiveHello()
	if err != nil {
		return hello{}, err
	}
	if err := s.checkSurroundings(first); err != nil {
		return hello{}, err
	}
	for {
		kind, payload, err := s.receive()
		switch {
		case err != nil || kind == kindEnd:
			return hello{}, s.whyNotStarted()
		case kind == kindStderr:
			s.engine.options.Logger.Warn("a container complained as it started", "stderr", string(payload))
		case kind == kindFrames && string(payload) == jobRequest:
			return first, nil
		}
	}
}

// askHello also tells the container how long it may now wait for a job.
func (s *sandbox) askHello(wait time.Duration) (hello, error) {
	_ = s.send(kindHello, fmt.Append(nil, wait.Seconds())) // If the container has gone, reading will say why.
	return s.receiveHello()
}

func (s *sandbox) receiveHello() (hello, error) {
	kind, payload, err := s.receive()
	if err != nil || kind == kindEnd {
		return hello{}, s.whyNotStarted()
	}
	var h hello
	if kind != kindHello || json.Unmarshal(payload, &h) != nil {
		return hello{}, errNotGVisor
	}
	return h, nil
}

// checkSurroundings asks the container what it runs on, since an engine may accept the name of a runtime and
// then use another.
func (s *sandbox) checkSurroundings(h hello) error {
	if !gVisorBanner.MatchString(h.Kernel) {
		return errNotGVisor
	}
	if s.staging == "" {
		return nil
	}
	if !slices.Equal(h.Inputs, []string{s.name}) {
		return errStagingUnseen
	}
	return os.Remove(filepath.Join(s.staging, s.name))
}

func (s *sandbox) whyNotStarted() error {
	if s.ranOutOfMemory() {
		return errTooSmall
	}
	s.disconnect()
	<-s.ended
	said, _ := s.stderr.Finish()
	if said == "" {
		return errors.New("the container was lost as it started: Docker may have been restarted")
	}
	return fmt.Errorf("the container ended as it started; its image must have python3, version 3.13: %q", said)
}
