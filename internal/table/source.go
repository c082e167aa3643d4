package table

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/transform"
)

// maxInflation is more than real tables reach, and half of what gzip can.
const maxInflation = 500

// A source is bytes that can be read anywhere.
type source struct {
	io.ReaderAt
	size int64
}

func inMemory(data []byte) source { return source{bytes.NewReader(data), int64(len(data))} }

func (s source) from(offset int64) source {
	return source{io.NewSectionReader(s, offset, s.size-offset), s.size - offset}
}

func (s source) reader() io.Reader { return io.NewSectionReader(s, 0, s.size) }

// read returns up to length bytes, in the buffer if they fit.
func (s source) read(buffer []byte, offset, length int64) ([]byte, error) {
	if length = min(length, s.size-offset); int64(cap(buffer)) < length {
		buffer = make([]byte, length)
	}
	if n, err := s.ReadAt(buffer[:length], offset); int64(n) < length {
		return nil, errorf("the file could not be read to its end, or has shrunk: %v", err)
	}
	return buffer[:length], nil
}

// slurp reads all of a stream into memory, of which it may have so much.
func slurp(ctx context.Context, r io.Reader, most int64, budget *Budget) (source, error) {
	var all bytes.Buffer
	for {
		before := all.Cap()
		n, err := all.ReadFrom(io.LimitReader(r, 1<<20))
		switch {
		case err != nil:
			return source{}, errorf("the file is damaged: %v", err)
		case n == 0:
			return inMemory(all.Bytes()), nil
		case int64(all.Len()) > most:
			return source{}, errorf("the file unpacks to more than %d times its size, which no real table does", maxInflation)
		}
		if err := errors.Join(ctx.Err(), budget.Take(int64(all.Cap()-before))); err != nil {
			return source{}, err
		}
	}
}

// otherFormats are what people mistake for CSV, by how they start.
var otherFormats = [][2]string{
	{"PK\x03\x04", "a zip archive or an Excel workbook: use zipfile or openpyxl"},
	{"\xd0\xcf\x11\xe0", "an old Excel workbook: save it as .xlsx or CSV"},
	{"PAR1\x15", "Parquet: use pandas.read_parquet"},
	{"SQLite format 3\x00", "a SQLite database: use sqlite3"},
	{"%PDF-", "a PDF"},
	{"\x89PNG", "an image"},
	{"\xff\xd8\xff", "an image"},
	{"\xfd7zXZ\x00", "compressed with xz: pass lzma.open(name)"},
	{"BZh91AY", "compressed with bzip2: pass bz2.open(name)"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd"},
}

// unpack undoes gzip, and refuses what is no text at all.
func (r *reader) unpack(raw source) (source, error) {
	head, err := raw.read(nil, 0, 32)
	if err != nil {
		return raw, err
	}
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) && !r.table.Dialect.Gzip {
		r.table.Dialect.Gzip = true
		unzipped, err := gzip.NewReader(raw.reader())
		if err != nil {
			return raw, errorf("the file is damaged: %v", err)
		} else if raw, err = slurp(r.ctx, unzipped, max(8<<20, raw.size*maxInflation), r.budget); err != nil {
			return raw, err
		}
		return r.unpack(raw)
	}
	for _, format := range otherFormats {
		if strings.HasPrefix(string(head), format[0]) {
			return raw, Error("it is not CSV but " + format[1])
		}
	}
	return raw, nil
}

// decode returns the text as UTF-8 with no byte order mark. Text that is taken for
// UTF-8 is not checked here.
func (r *reader) decode(raw source, name string) (source, error) {
	r.table.Dialect.Encoding = name
	decoder, err := decoderFor(name)
	if err != nil {
		return raw, err
	} else if decoder != nil {
		if raw, err = slurp(r.ctx, transform.NewReader(raw.reader(), decoder), 1<<62, r.budget); err != nil {
			return raw, err
		}
	}
	head, err := raw.read(nil, 0, 3)
	if string(head) == byteOrderMark {
		raw = raw.from(3)
	}
	return raw, err
}
