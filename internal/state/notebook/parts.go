package notebook

// A part is a large buffer of a variable's data. It is stored as a blob under its hash, so a step that leaves it alone
// does not write it again.

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"

	"github.com/mayfly-sandbox/mayfly/store"
)

const (
	// pieceBytes is how much of a part the guest is given at once.
	pieceBytes = 1 << 20
	// partOverhead is charged for each new part, so that many tiny ones cannot fill the host's memory or disk.
	partOverhead = 4096
)

// newParts holds the parts that a guest sends, until the step is committed.
type newParts struct {
	bytesLeft int64
	pending   []byte
	finished  map[string][]byte // by hash; nil until the guest has asked to restore
}

// AppendPart adds a copy of data to the part that the guest is sending. A part that does not fit is dropped.
func (s *Step) AppendPart(data []byte) error {
	if int64(len(s.parts.pending)+len(data)) > s.parts.bytesLeft {
		s.parts.pending = nil
		return s.notebooks.tooBig()
	}
	s.parts.pending = append(s.parts.pending, data...)
	return nil
}

// FinishPart ends the part that the guest is sending, and returns the hash by which its report can refer to it.
func (s *Step) FinishPart() (hash string) {
	part := s.parts.pending
	s.parts.pending = nil
	sum := sha256.Sum256(part)
	hash = hex.EncodeToString(sum[:])

	_, duplicate := s.parts.finished[hash]
	if !duplicate && s.parts.bytesLeft > 0 {
		s.parts.finished[hash] = part
		s.parts.bytesLeft -= int64(cap(part)) + partOverhead
	}
	return hash
}

// ReadPart returns up to 1 MiB of a stored part, from the offset on. The guest sees its errors, so they have no detail.
func (s *Step) ReadPart(ctx context.Context, hash string, offset int64) ([]byte, error) {
	size := s.storedBlobs[hash]
	if offset < 0 || offset >= size {
		return nil, errors.New("there is no such part")
	}
	path, err := s.blobPath(ctx, hash)
	if errors.Is(err, store.ErrAway) {
		s.Fault = err
	}
	if err != nil {
		return nil, errors.New("the part is gone from the store")
	}

	piece := make([]byte, min(size-offset, pieceBytes))
	if err := readAt(path, piece, offset); err != nil {
		return nil, errors.New("the part cannot be read")
	}
	return piece, nil
}

func readAt(path string, buffer []byte, offset int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.ReadAt(buffer, offset)
	return err
}
