package table

import (
	"bytes"
	"slices"
)

// A column's values are written where they will stay, so that they are never in memory twice. That takes a count of
// each stretch's lines before any is scanned.

// A stretch is a part of the text, and the place in the columns for the rows that start in it.
type stretch struct {
	from, limit int64
	firstRow    int
	capacity    int // It has fewer rows if a line is blank or inside a cell, and more if the line ends are mixed.
}

// cutStretches divides the text below the header, and counts the lines that start in each part.
func (r *reader) cutStretches() error {
	var stretches []stretch
	for from := int64(r.layout.start); from < r.text.size; from += r.chunkSize {
		stretches = append(stretches, stretch{from: from, limit: min(from+r.chunkSize, r.text.size)})
	}
	buffers := make([][]byte, workersFor(len(stretches)))
	failures := make([]error, len(stretches))
	inParallel(len(buffers), len(stretches), func(w, i int) {
		buffers[w], failures[i] = r.countLines(&stretches[i], buffers[w])
	})

	r.stretches = stretches
	r.capacity = 0
	for i := range stretches {
		stretches[i].firstRow = r.capacity
		r.capacity += stretches[i].capacity
	}
	return firstError(failures)
}

// countLines sets a stretch's capacity, and returns the buffer for its next use.
func (r *reader) countLines(s *stretch, buffer []byte) ([]byte, error) {
	const pieceSize = 128 << 10 // This much stays in the processor's cache.
	if err := r.ctx.Err(); err != nil {
		return buffer, err
	}
	// A line starts in the stretch if the byte before it is a line end.
	lines := 0
	at := s.from - 1
	if s.from == int64(r.layout.start) {
		lines = 1
		at = s.from
	}
	lineEnd := []byte{r.lineEnd}
	for ; at < s.limit-1; at += pieceSize {
		var err error
		buffer, err = r.text.read(buffer, at, min(s.limit-1-at, pieceSize))
		if err != nil {
			return nil, err
		}
		lines += bytes.Count(buffer, lineEnd)
	}
	s.capacity = min(lines, int(s.limit-s.from)/r.layout.width+1)
	return buffer, nil
}

// makeSpace pays for the columns that a pass reads, and makes them.
func (r *reader) makeSpace(modes []mode) error {
	if err := r.spend(int64(r.capacity) * bytesPerRow(modes)); err != nil {
		return err
	}
	r.space = make([]segment, len(modes))
	inParallel(workersFor(len(r.stretches)), len(modes), func(_, column int) {
		switch modes[column] {
		case asText:
			r.space[column].codes = make([]int32, r.capacity)
		case asNumbers, asIntegers:
			r.space[column].numbers = make([]uint64, r.capacity)
		}
	})
	return nil
}

// placeOf returns a stretch's part of a column, empty. If more is appended than fits, it moves out of the column.
func placeOf[T any](s stretch, column []T) []T {
	if column == nil {
		return nil
	}
	return column[s.firstRow : s.firstRow : s.firstRow+s.capacity]
}

// decideOnCopying finds out whether the columns must be made anew, and pays for that. They must if a chunk has
// outgrown its place, or if much of them would stay unused.
func (r *reader) decideOnCopying(chunks []*chunk, modes []mode) error {
	hasOutgrown := func(c *chunk) bool { return c.rows > c.capacity }
	r.copiesColumns = slices.ContainsFunc(chunks, hasOutgrown) || r.table.Rows < r.capacity-r.capacity/8
	if !r.copiesColumns {
		return nil
	}
	return r.spend(int64(r.table.Rows) * bytesPerRow(modes))
}

// join closes any gaps between the chunks' parts of a column.
func join[T any](r *reader, column []T, chunks []*chunk, partOf func(*chunk) []T) []T {
	joined := column[:0]
	if r.copiesColumns {
		joined = make([]T, 0, r.table.Rows)
	}
	for _, c := range chunks {
		isInPlace := !r.copiesColumns && len(joined) == c.firstRow
		if isInPlace {
			joined = joined[:len(joined)+c.rows]
		} else {
			joined = append(joined, partOf(c)...)
		}
	}
	return joined
}
