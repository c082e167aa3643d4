package table

import (
	"bytes"
	"compress/gzip"
	"io"
)

const (
	// maxInflation is how many times its size a file may unpack to. Real tables stay below it, and gzip can reach
	// twice as much.
	maxInflation = 500
	// alwaysUnpacked is the size to which any file may unpack, however small it is.
	alwaysUnpacked = 8 << 20
)

var errUnpacksTooFar = errorf("the file unpacks to more than %d times its size, which no real table does", maxInflation)

func maxUnpacked(fileSize int64) int64 { return max(alwaysUnpacked, fileSize*maxInflation) }

// A source is bytes that can be read at any offset.
type source struct {
	io.ReaderAt
	size int64
}

func inMemory(data []byte) source {
	return source{ReaderAt: bytes.NewReader(data), size: int64(len(data))}
}

// from returns the source without its first bytes.
func (s source) from(offset int64) source {
	size := s.size - offset
	return source{ReaderAt: io.NewSectionReader(s, offset, size), size: size}
}

func (s source) stream() io.Reader { return io.NewSectionReader(s, 0, s.size) }

// read returns up to length bytes. It puts them in the buffer if they fit.
func (s source) read(buffer []byte, offset, length int64) ([]byte, error) {
	length = min(length, s.size-offset)
	if int64(cap(buffer)) < length {
		buffer = make([]byte, length)
	}
	buffer = buffer[:length]
	n, err := s.ReadAt(buffer, offset)
	if n < len(buffer) {
		return nil, errorf("the file could not be read to its end, or has shrunk: %v", err)
	}
	return buffer, nil
}

// readAll reads a stream into memory, and charges the budget for it.
func (r *reader) readAll(stream io.Reader, maxSize int64) ([]byte, error) {
	const (
		firstCapacity = 4096
		step          = 1 << 20 // between looks at the context
	)
	var all []byte
	for {
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		if len(all) == cap(all) {
			growth := max(cap(all), firstCapacity)
			if err := r.budget.Take(int64(growth)); err != nil {
				return nil, err
			}
			all = append(make([]byte, 0, cap(all)+growth), all...)
		}

		n, err := stream.Read(firstN(all[len(all):cap(all)], step))
		all = all[:len(all)+n]
		switch {
		case int64(len(all)) > maxSize:
			return nil, errUnpacksTooFar
		case err == io.EOF:
			return all, nil
		case err != nil:
			return nil, damaged(err)
		}
	}
}

// spend charges the budget. It also fails if the context is done, since both mean that reading must stop.
func (r *reader) spend(bytes int64) error {
	err := r.ctx.Err()
	if err == nil {
		err = r.budget.Take(bytes)
	}
	if err != nil {
		reason := err // Only this copy need be on the heap.
		r.stop.CompareAndSwap(nil, &reason)
	}
	return err
}

func damaged(cause error) error { return errorf("the file is damaged: %v", cause) }

const gzipMagic = "\x1f\x8b"

// unpack undoes one layer of gzip.
func (r *reader) unpack(raw source) (source, error) {
	head, err := raw.read(nil, 0, int64(len(gzipMagic)))
	if err != nil || string(head) != gzipMagic {
		return raw, err
	}
	r.table.Dialect.Gzip = true
	return r.gunzip(raw)
}

func (r *reader) gunzip(raw source) (source, error) {
	stream, err := gzip.NewReader(raw.stream())
	if err != nil {
		return source{}, damaged(err)
	}
	unzipped, err := r.readAll(stream, maxUnpacked(raw.size))
	return inMemory(unzipped), err
}
