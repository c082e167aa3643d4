package remote

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// maxInputsInMemory is the most bytes of a job's inputs that a worker does not put on disk.
const maxInputsInMemory = 1 << 20

// receiveInputs returns the content of all the inputs, one after another. Large ones are kept in a file that has no
// name, so that no crash leaves them behind.
func (j *job) receiveInputs(inputs []input) (content io.ReaderAt, release func(), err error) {
	var size int64
	for _, in := range inputs {
		size += in.Size
	}
	if size <= maxInputsInMemory {
		var all bytes.Buffer
		err := j.copyInputs(&all, size)
		return bytes.NewReader(all.Bytes()), func() {}, err
	}

	file, err := os.CreateTemp(j.worker.Dir, "inputs-")
	if err != nil {
		return nil, nil, err
	}
	err = os.Remove(file.Name())
	if err == nil {
		err = j.copyInputs(file, size)
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, func() { _ = file.Close() }, nil
}

func (j *job) copyInputs(w io.Writer, size int64) error {
	for size > 0 {
		k, piece, err := j.link.receive(size)
		if err != nil {
			return err
		}
		if k != kindInput {
			return errMalformed
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
		size -= int64(len(piece))
	}
	return nil
}

// An outputWriter sends the code's stdout or stderr to the server.
type outputWriter struct {
	link *link
	kind kind
}

func (o outputWriter) Write(p []byte) (int, error) {
	if err := o.link.send(o.kind, bytes.Clone(p)); err != nil {
		return 0, err
	}
	return len(p), nil
}

// A stdinReader asks the server for each piece of stdin, so that no more is read than a local engine would read.
type stdinReader struct {
	link    *link
	replies <-chan reply
	unread  []byte
	ended   bool
}

func (s *stdinReader) Read(p []byte) (int, error) {
	if len(s.unread) == 0 && !s.ended {
		s.unread = s.fetch()
		s.ended = len(s.unread) == 0
	}
	if s.ended {
		return 0, io.EOF
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// fetch returns nothing at the end of stdin, and once the link has ended.
func (s *stdinReader) fetch() []byte {
	if err := s.link.send(kindStdin, nil); err != nil {
		return nil
	}
	select {
	case r := <-s.replies:
		return r.data
	case <-s.link.alive.Done():
		return nil
	}
}
