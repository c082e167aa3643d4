package xlsx

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

const (
	// maxDirectorySize is the most that the list of an archive's files may take. That is some 50,000 of them.
	maxDirectorySize = 4 << 20
	// directoryExpansion is how many times its size that list takes in memory.
	directoryExpansion = 8
)

// ErrTooLarge means that the parts of a workbook unpack to more than [Limits.Unpacked].
var ErrTooLarge = errors.New("it unpacks past the limit")

func damaged(reason string) error { return fmt.Errorf("the workbook is damaged: %s", reason) }

// Limits bound what reading a workbook may take.
type Limits struct {
	Spend    grid.Spend
	Unpacked int64 // bytes, in all of the parts that are read
}

// An archive is the zip file that a workbook is.
type archive struct {
	parts  map[string]*zip.File // by the name in lower case
	limits Limits               // with what is left to unpack
}

// A directoryReader charges for what archive/zip reads of the list of files, since that keeps all of it in memory.
type directoryReader struct {
	io.ReaderAt
	spend     grid.Spend
	bytesLeft int64
	listed    bool // the list has been read, and nothing more is charged
}

func (d *directoryReader) ReadAt(buffer []byte, offset int64) (int, error) {
	if d.listed {
		return d.ReaderAt.ReadAt(buffer, offset)
	}
	d.bytesLeft -= int64(len(buffer))
	if d.bytesLeft < 0 {
		return 0, errors.New("it lists more files than any workbook has")
	}
	if err := d.spend(directoryExpansion * int64(len(buffer))); err != nil {
		return 0, err
	}
	return d.ReaderAt.ReadAt(buffer, offset)
}

func openArchive(content io.ReaderAt, size int64, limits Limits) (*archive, error) {
	directory := &directoryReader{ReaderAt: content, spend: limits.Spend, bytesLeft: maxDirectorySize}
	reader, err := zip.NewReader(directory, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // Nothing is written to any path.
		return nil, fmt.Errorf("it is a zip archive or a workbook that cannot be opened: %w", err)
	}
	directory.listed = true

	a := &archive{parts: map[string]*zip.File{}, limits: limits}
	for _, file := range reader.File {
		a.parts[partKey(file.Name)] = file
	}
	return a, nil
}

// partKey undoes the ways in which writers differ on a part's name.
func partKey(name string) string {
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/")))
}

func (a *archive) has(name string) bool { return a.parts[partKey(name)] != nil }

// scan calls visit at the start of each element of a part, unless an earlier call has moved past that.
func (a *archive) scan(name string, visit func(*scanner) error) error {
	file := a.parts[partKey(name)]
	if file == nil {
		return damaged("one of its parts is missing")
	}
	// The size may be a lie, but archive/zip fails as soon as a part passes the size that it has claimed.
	a.limits.Unpacked -= int64(min(file.UncompressedSize64, math.MaxInt64/2))
	if a.limits.Unpacked < 0 {
		return ErrTooLarge
	}
	stream, err := file.Open()
	if err != nil {
		return damaged(err.Error())
	}
	defer stream.Close()

	s := newScanner(asUTF8(stream), a.limits.Spend)
	for s.next() {
		if s.event == startTag {
			s.fail(visit(s))
		}
	}
	s.fail(a.limits.Spend(-int64(cap(s.buffer))))
	return s.err
}

// asUTF8 decodes the rare part that is in UTF-16.
func asUTF8(stream io.Reader) io.Reader {
	buffered := bufio.NewReader(stream)
	mark, _ := buffered.Peek(2) // An error comes again at the next read.
	if string(mark) != "\xff\xfe" && string(mark) != "\xfe\xff" {
		return buffered
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
}

// A relation leads from one part to another.
type relation struct {
	kind string // the last word of its type, such as "worksheet"
	part string
}

// relations returns those of a part by their IDs. Those of the archive itself are under the name "".
func (a *archive) relations(name string) (map[string]relation, error) {
	const overhead = 200
	folder, base := path.Split(name)
	found := map[string]relation{}
	err := a.scan(folder+"_rels/"+base+".rels", func(s *scanner) error {
		if !s.at("Relationship") {
			return nil
		}
		id, kind, target := s.attribute("Id"), s.attribute("Type"), s.attribute("Target")
		if !strings.HasPrefix(target, "/") {
			target = folder + target
		}
		found[id] = relation{kind: path.Base(kind), part: target}
		return a.limits.Spend(int64(overhead + len(id) + len(kind) + len(target)))
	})
	return found, err
}

// partOfKind returns the part that a relation of some kind leads to, or "". Of several it returns always the same.
func partOfKind(relations map[string]relation, kind string) string {
	var part string
	for _, r := range relations {
		if r.kind == kind {
			part = max(part, r.part)
		}
	}
	return part
}
