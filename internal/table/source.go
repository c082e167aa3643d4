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
			return nil, errorf("the file unpacks to more than %d times its size, which no real table does",
				maxInflation)
		case err == io.EOF:
			return all, nil
		case err != nil:
			return nil, damaged(err)
		}
	}
}

// spend charges the budget. It also fails if the context is done, since both mean that reading must stop.
func (r *reader) spend(bytes int64) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	return r.budget.Take(bytes)
}

func damaged(cause error) error { return errorf("the file is damaged: %v", cause) }

const gzipMagic = "\x1f\x8b"

// otherFormats are what people mistake for CSV.
var otherFormats = []struct{ magic, description string }{
	{magic: "PK\x03\x04", description: "a zip archive or an Excel workbook: use zipfile or openpyxl"},
	{magic: "\xd0\xcf\x11\xe0", description: "an old Excel workbook: save it as .xlsx or CSV"},
	{magic: "PAR1\x15", description: "Parquet: use pandas.read_parquet"},
	{magic: "SQLite format 3\x00", description: "a SQLite database: use sqlite3"},
	{magic: "%PDF-", description: "a PDF"},
	{magic: "\x89PNG", description: "an image"},
	{magic: "\xff\xd8\xff", description: "an image"},
	{magic: "\xfd7zXZ\x00", description: "compressed with xz: pass lzma.open(name)"},
	{magic: "BZh91AY", description: "compressed with bzip2: pass bz2.open(name)"},
	{magic: "\x28\xb5\x2f\xfd", description: "compressed with zstd"},
}

// unpack undoes one layer of gzip, and refuses what is no text at all.
func (r *reader) unpack(raw source) (source, error) {
	const longestMagic = 32
	head, err := raw.read(nil, 0, longestMagic)
	if err != nil {
		return source{}, err
	}
	if bytes.HasPrefix(head, []byte(gzipMagic)) && !r.table.Dialect.Gzip {
		r.table.Dialect.Gzip = true
		unzipped, err := r.gunzip(raw)
		if err != nil {
			return source{}, err
		}
		return r.unpack(unzipped)
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return source{}, Error("it is not CSV but " + format.description)
		}
	}
	return raw, nil
}

func (r *reader) gunzip(raw source) (source, error) {
	stream, err := gzip.NewReader(raw.stream())
	if err != nil {
		return source{}, damaged(err)
	}
	unzipped, err := r.readAll(stream, max(alwaysUnpacked, raw.size*maxInflation))
	return inMemory(unzipped), err
}
