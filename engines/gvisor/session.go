package gvisor

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

const (
	// killDelay is how long after the time limit the supervisor has to send what there is.
	// The files come last, and the kill does not wait for them.
	killDelay = 100 * time.Millisecond

	// maxPaused is how long a job's clock may stand still, besides the job's own Paused. Only the host knows the
	// run's time. But a container must end even if its host hangs, so it ends itself this long after both.
	maxPaused = 30 * time.Second

	stdinPiece  = 64 << 10
	outputPiece = 32 << 10
)

func longestLife(limits engines.Limits) time.Duration { return limits.Time + limits.Paused + maxPaused }

// A session is one job's conversation with its container.
type session struct {
	*sandbox
	job         engines.Job
	frames      *frame.Collector
	stream      *frame.Stream
	files       *frame.Files
	stdinWanted chan struct{} // the supervisor is ready for more of stdin
}

// newSession returns a session that has no container yet.
func newSession(job engines.Job) *session {
	options := map[string]string{"files": strconv.Itoa(job.Limits.WrittenFiles)}
	if names := decomposedNames(job.Inputs); len(names) > 0 {
		options["decomposed"] = strings.Join(names, "/")
	}
	maps.Copy(options, job.Options)
	job.Options = options

	frames := frame.NewCollector(job)
	return &session{
		job:         job,
		frames:      frames,
		stream:      frame.NewStream(frames),
		files:       frame.NewFiles(job.Limits),
		stdinWanted: make(chan struct{}, 1),
	}
}

// run starts the job's clock. The container is ready by now, so none of Docker's time is the code's.
func (s *session) run(ctx context.Context) (engines.Outcome, error) {
	connected, kill := context.WithCancel(ctx)
	defer kill()
	stopWatching := context.AfterFunc(connected, s.disconnect)
	defer stopWatching()

	inTime, stopClock := s.job.WithTimeLimit(ctx)
	defer stopClock()
	disarm := context.AfterFunc(inTime, func() {
		time.AfterFunc(s.engine.killDelay, kill)
		_ = s.send(kindStop, nil) // If it does not arrive, the kill ends the run.
	})

	end, cutOff := s.converse(connected, inTime)
	disarm()
	timeIsUp := inTime.Err() != nil
	stopClock()
	s.exiting = cutOff == nil && !timeIsUp

	files := s.received(end, cutOff)
	outcome, err := s.verdict(ctx, end, cutOff, timeIsUp)
	if err != nil {
		return engines.Outcome{}, err
	}
	outcome.Files = files
	return outcome, nil
}

// converse serves the container until it sends its ending. The host's answers to the code's questions
// have until inTime ends, and the whole has until connected does.
func (s *session) converse(connected, inTime context.Context) (ending, error) {
	if err := s.begin(connected); err != nil {
		return ending{}, err
	}
	// The handshake has taken the worker's request for its job, and left it unanswered.
	if err := s.stream.Take(inTime, []byte(jobRequest), s.reply); err != nil {
		return ending{}, err
	}

	for connected.Err() == nil {
		kind, payload, err := s.receive()
		if err != nil {
			return ending{}, err
		}
		switch kind {
		case kindStdout:
			write(connected, s.job.Stdout, payload)
		case kindStderr:
			write(connected, s.job.Stderr, payload)
		case kindFrames:
			if err := s.stream.Take(inTime, payload, s.reply); err != nil {
				return ending{}, err
			}
		case kindStdin:
			notify(s.stdinWanted)
		case kindFile:
			s.files.Begin(string(payload))
		case kindData:
			s.files.Add(payload)
		case kindEnd:
			return decodeEnding(payload)
		default:
			return ending{}, frame.ErrMalformed
		}
	}
	return ending{}, connected.Err()
}

func (s *session) reply(payload []byte) error { return s.send(kindFrames, frame.Pack(payload)) }

// begin gives the supervisor the job's limits, and starts to pass stdin on.
func (s *session) begin(ctx context.Context) error {
	limits := s.job.Limits
	start := startMessage{
		Inputs:    []string{},
		Seconds:   longestLife(limits).Seconds(),
		Processes: max(limits.Processes, 1),
		Bytes:     limits.WrittenBytes,
		Files:     limits.WrittenFiles,
	}
	for _, input := range s.job.Inputs {
		start.Inputs = append(start.Inputs, input.Name)
	}
	payload, err := json.Marshal(start)
	if err != nil {
		return err
	}
	if err := s.send(kindStart, payload); err != nil {
		return err
	}

	if s.job.Stdin == nil {
		return s.send(kindStdin, nil)
	}
	go s.feedStdin(ctx)
	return nil
}

// feedStdin stays one piece ahead of the code. The empty piece that it sends at the end closes the code's stdin.
func (s *session) feedStdin(ctx context.Context) {
	piece := make([]byte, stdinPiece)
	for ctx.Err() == nil {
		n, readErr := io.ReadAtLeast(s.job.Stdin, piece, 1)
		sendErr := s.send(kindStdin, piece[:n])
		if readErr != nil || sendErr != nil {
			return
		}
		select {
		case <-s.stdinWanted:
		case <-ctx.Done():
		}
	}
}

// write goes in pieces, so that a slow writer cannot put the kill off for long.
func write(ctx context.Context, w io.Writer, output []byte) {
	if w == nil {
		return
	}
	for piece := range slices.Chunk(output, outputPiece) {
		if ctx.Err() != nil {
			return
		}
		_, _ = w.Write(piece)
	}
}
