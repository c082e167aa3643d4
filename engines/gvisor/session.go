package gvisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"syscall"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// killDelay is how long after the deadline the supervisor has to send what there is.
// The files come last, and the kill does not wait for them.
const killDelay = 100 * time.Millisecond

// A session is one job's conversation with its container.
type session struct {
	*box
	job    engines.Job
	frames *frame.Collector
	stream *frame.Stream
	files  *frame.Files
	hungry chan struct{} // the supervisor has room for more of stdin
}

func newSession(job engines.Job) *session {
	options := map[string]string{"files": strconv.Itoa(job.Limits.WrittenFiles)}
	maps.Copy(options, job.Options)
	job.Options = options
	frames := frame.NewCollector(job)
	return &session{job: job, frames: frames, stream: frame.NewStream(frames), files: frame.NewFiles(job.Limits), hungry: make(chan struct{}, 1)}
}

func (s *session) run(ctx context.Context) (engines.Outcome, error) {
	limits := s.job.Limits
	asking, cancel := context.WithTimeout(ctx, limits.Time)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, limits.Time+s.engine.killDelay)
	defer cancel()
	defer context.AfterFunc(ctx, s.disconnect)()

	end, err := s.converse(ctx, asking)
	files := s.received(end, err)
	outcome, err := s.verdict(ctx, end, err)
	if err == nil {
		outcome.Files = files
	}
	return outcome, err
}

// received returns the files that came whole, and flags them unless that is known to be all.
func (s *session) received(end ending, cutOff error) []engines.File {
	if cutOff != nil {
		s.files.CutOff()
	}
	files, complete := s.files.All()
	if !complete || !end.Complete {
		s.frames.Flag("files")
	}
	return files
}

// verdict is the outcome of a conversation that came to its end, or was cut off by an error.
func (s *session) verdict(ctx context.Context, end ending, cutOff error) (engines.Outcome, error) {
	switch {
	case errors.Is(cutOff, frame.ErrMalformed):
		return s.frames.Malformed(), nil
	case cutOff != nil && ctx.Err() != nil:
		return s.frames.Interrupted(ctx)
	case (cutOff != nil || end.How == "exited" && end.Code == -int(syscall.SIGKILL)) && s.outOfMemory():
		outcome := s.frames.Killed(engines.OutOfMemory)
		outcome.PeakMemory = s.job.Limits.Memory
		return outcome, nil
	case cutOff != nil:
		return engines.Outcome{}, unavailable(errors.New("the container was lost during the run: Docker may have been restarted"))
	}
	return s.ended(end), nil
}

// ended is the outcome of a run whose supervisor had its last word.
func (s *session) ended(end ending) engines.Outcome {
	outcome := s.outcome(end)
	outcome.PeakMemory = max(0, min(end.Peak, s.job.Limits.Memory))
	return outcome
}

func (s *session) outcome(end ending) engines.Outcome {
	switch {
	case end.How == "timeout":
		return s.frames.Killed(engines.Timeout)
	case end.How == "process_limit":
		return s.frames.Killed(engines.ProcessLimit)
	case end.How != "exited":
		return s.frames.Finished()
	case end.Code < 0:
		return s.frames.Crashed("SystemError", fmt.Sprintf("the interpreter crashed (%v)", syscall.Signal(-end.Code&0x7f)))
	}
	return s.frames.ExitedWith(end.Code)
}

func (s *session) begin(ctx context.Context) error {
	names := []string{}
	for _, input := range s.job.Inputs {
		names = append(names, input.Name)
	}
	l := s.job.Limits
	start, err := json.Marshal(map[string]any{
		"inputs": names, "seconds": l.Time.Seconds(), "processes": max(l.Processes, 1), "bytes": l.WrittenBytes, "files": l.WrittenFiles,
	})
	if err != nil {
		return err
	} else if err := s.send(kindStart, start); err != nil {
		return err
	} else if s.job.Stdin == nil {
		return s.send(kindStdin, nil)
	}
	go s.feed(ctx)
	return nil
}

// feed passes stdin on, one piece ahead of the code.
func (s *session) feed(ctx context.Context) {
	for piece := make([]byte, 64<<10); ctx.Err() == nil; {
		n, err := io.ReadAtLeast(s.job.Stdin, piece, 1)
		if s.send(kindStdin, piece[:n]) != nil || err != nil {
			return
		}
		select {
		case <-s.hungry:
		case <-ctx.Done():
		}
	}
}

func (s *session) converse(ctx, asking context.Context) (end ending, err error) {
	reply := func(payload []byte) error { return s.send(kindFrames, frame.Pack(payload)) }
	if err = s.begin(ctx); err == nil {
		err = s.stream.Take(asking, []byte(jobRequest), reply)
	}
	for err == nil {
		var kind byte
		var payload []byte
		if kind, payload, err = s.receive(); err != nil {
			break
		}
		switch kind {
		case kindStdout:
			write(ctx, s.job.Stdout, payload)
		case kindStderr:
			write(ctx, s.job.Stderr, payload)
		case kindFrames:
			err = s.stream.Take(asking, payload, reply)
		case kindStdin:
			select {
			case s.hungry <- struct{}{}:
			default:
			}
		case kindFile:
			s.files.Begin(string(payload))
		case kindData:
			s.files.Add(payload)
		case kindEnd:
			if json.Unmarshal(payload, &end) != nil {
				err = frame.ErrMalformed
			}
			return end, err
		default:
			err = frame.ErrMalformed
		}
		err = cmp.Or(err, ctx.Err())
	}
	return end, err
}

// write goes in pieces, so that a slow writer cannot put the kill off for long.
func write(ctx context.Context, w io.Writer, p []byte) {
	for ; w != nil && len(p) > 0 && ctx.Err() == nil; p = p[min(len(p), 32<<10):] {
		_, _ = w.Write(p[:min(len(p), 32<<10)])
	}
}
