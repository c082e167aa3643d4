package gvisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

// A hello is the supervisor's first message. No code has been sent by then, so it can be believed.
type hello struct {
	Kernel string   // the first line of the kernel's log, or nothing if that cannot be read
	Inputs []string // what it sees in /inputs
}

// handshake sends the runner, checks what it finds around it, and waits for the worker's request for its job.
func (s *sandbox) handshake() error {
	_, _ = s.attached.Conn.Write(runnerSources()) // If the container has gone, reading will say why.

	confirmed := false
	for {
		kind, payload, err := s.receive()
		switch {
		case err != nil || kind == kindEnd:
			return s.whyNotStarted()
		case kind == kindHello:
			if err := s.checkHello(payload); err != nil {
				return err
			}
			confirmed = true
		case !confirmed:
			return errNotGVisor
		case kind == kindStderr:
			s.engine.options.Logger.Warn("a container complained as it started", "stderr", string(payload))
		case kind == kindFrames && string(payload) == jobRequest:
			return nil
		}
	}
}

// checkHello asks the container what it runs on, since an engine may accept the name of a runtime and
// then use another.
func (s *sandbox) checkHello(payload []byte) error {
	var h hello
	if json.Unmarshal(payload, &h) != nil || !gVisorBanner.MatchString(h.Kernel) {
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
