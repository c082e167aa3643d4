package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// maxPageSize bounds how long one page can keep the reader from looking at the clock. Writers aim at 1 MiB.
const maxPageSize = 256 << 20

var errHugePage = errors.New("it has a page that unpacks to more than 256 MiB: write it with smaller pages")

// A Page is a part of a column. It is good only during the call that it is passed to.
type Page struct {
	// IsDictionary is true if the values are no rows, but what the indices of later pages refer to.
	IsDictionary bool
	Rows         int
	Present      []byte // 1 for each row that has a value, and otherwise 0; nil if all have
	Values              // of the rows that have one
}

// A chunkReader reads the pages of one column in one row group.
type chunkReader struct {
	*File
	field    *Field
	codec    format.CompressionCodec
	rowsLeft int
	entries  int   // in the dictionary
	reserved int64 // bytes, for the page that is being read
}

// ReadColumn calls visit with each page of a field, in order. Together they have exactly the file's rows.
func (f *File) ReadColumn(field *Field, visit func(*Page) error) error {
	for _, group := range f.rowGroups {
		if group.Rows == 0 {
			continue
		}
		if field.leaf >= len(group.Chunks) {
			return damaged("a row group lacks a column")
		}
		chunk := group.Chunks[field.leaf]
		if chunk.OtherFile != "" {
			return errors.New("it only lists other Parquet files: pass one of those")
		}
		reader := &chunkReader{File: f, field: field, codec: chunk.Pages.Codec, rowsLeft: int(group.Rows)}
		if err := reader.readPages(chunk.Pages, visit); err != nil {
			return err
		}
	}
	return nil
}

func (c *chunkReader) readPages(pages chunkPages, visit func(*Page) error) error {
	start := pages.DataOffset
	if pages.DictionaryOffset > 0 && (pages.DictionaryOffset < start || start == 0) {
		start = pages.DictionaryOffset
	}
	data, err := c.read(start, pages.Size)
	if err != nil {
		return err
	}
	for c.rowsLeft > 0 {
		var page *Page
		page, data, err = c.nextPage(data)
		if err == nil && page != nil {
			err = visit(page)
		}
		if err != nil {
			return err
		}
		if err := c.spend(-c.reserved); err != nil {
			return err
		}
	}
	return c.spend(-pages.Size)
}

// reserve charges for memory that is needed until the page has been visited.
func (c *chunkReader) reserve(bytes int) error {
	c.reserved += int64(bytes)
	return c.spend(int64(bytes))
}

// nextPage returns the first page of some data, or nil if that is of a kind to skip. It also returns the rest.
func (c *chunkReader) nextPage(data []byte) (page *Page, rest []byte, err error) {
	var header format.PageHeader
	input := bytes.NewReader(data)
	c.reserved, err = decodeThrift(input, &header, c.spend)
	if err != nil {
		return nil, nil, err
	}
	data = data[len(data)-input.Len():]
	packed := int(header.CompressedPageSize)
	if packed < 0 || packed > len(data) {
		return nil, nil, damaged("a page is cut short")
	}
	body := data[:packed:packed]
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(body) {
		return nil, nil, damaged("a page does not match its checksum")
	}

	size := int(header.UncompressedPageSize)
	switch header.Type {
	case format.DictionaryPage:
		page, err = c.dictionaryPage(&header.DictionaryPageHeader.V, body, size)
	case format.DataPage:
		page, err = c.firstVersionPage(&header.DataPageHeader.V, body, size)
	case format.DataPageV2:
		page, err = c.secondVersionPage(&header.DataPageHeaderV2.V, body, size)
	}
	return page, data[packed:], err
}

func (c *chunkReader) unpack(body []byte, size int) ([]byte, error) {
	if c.codec == format.Uncompressed || size == 0 && len(body) == 0 {
		return body, nil
	}
	if size < 0 || size > maxPageSize {
		return nil, errHugePage
	}
	if err := c.reserve(size); err != nil {
		return nil, err
	}
	unpacked := make([]byte, size)
	return unpacked, decompress(c.codec, body, unpacked)
}

func (c *chunkReader) dictionaryPage(header *format.DictionaryPageHeader, body []byte, size int) (*Page, error) {
	data, err := c.unpack(body, size)
	if err != nil {
		return nil, err
	}
	c.entries = int(header.NumValues)
	if c.entries < 0 || c.entries > 8*len(data) {
		return nil, damaged("a dictionary claims more values than it has")
	}
	values, err := c.decodeValues(format.Plain, data, c.entries)
	return &Page{IsDictionary: true, Values: values}, err
}

// firstVersionPage has its levels, which say which rows have a value, inside what is compressed.
func (c *chunkReader) firstVersionPage(header *format.DataPageHeader, body []byte, size int) (*Page, error) {
	data, err := c.unpack(body, size)
	if err != nil {
		return nil, err
	}
	var levels []byte
	if c.field.optional {
		if header.DefinitionLevelEncoding != format.RLE {
			return nil, errOtherEncoding(header.DefinitionLevelEncoding)
		}
		levels, data, err = cutSized(data)
		if err != nil {
			return nil, err
		}
	}
	return c.dataPage(int(header.NumValues), levels, header.Encoding, data)
}

// cutSized splits off a part that starts with its length.
func cutSized(data []byte) (part, rest []byte, _ error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, damaged("a page is cut short")
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// secondVersionPage has its levels before what is compressed.
func (c *chunkReader) secondVersionPage(header *format.DataPageHeaderV2, body []byte, size int) (_ *Page, err error) {
	start := int(header.RepetitionLevelsByteLength)
	end := start + int(header.DefinitionLevelsByteLength)
	if start < 0 || end < start || end > len(body) {
		return nil, damaged("a page is cut short")
	}
	data := body[end:]
	if header.IsCompressed.V || !header.IsCompressed.Valid {
		data, err = c.unpack(data, size-end)
		if err != nil {
			return nil, err
		}
	}
	return c.dataPage(int(header.NumValues), body[start:end], header.Encoding, data)
}

func (c *chunkReader) dataPage(rows int, levels []byte, encoding format.Encoding, data []byte) (_ *Page, err error) {
	if rows < 0 || rows > c.rowsLeft {
		return nil, damaged("a page has more rows than its row group")
	}
	c.rowsLeft -= rows

	page := &Page{Rows: rows}
	count := rows
	if c.field.optional {
		page.Present, err = c.decodeLevels(levels, rows)
		if err != nil {
			return nil, err
		}
		count = bytes.Count(page.Present, []byte{1})
	}
	if count > 0 {
		page.Values, err = c.decodeValues(encoding, data, count)
	}
	return page, err
}

func (c *chunkReader) decodeLevels(data []byte, rows int) ([]byte, error) {
	data, count, err := neededRuns(data, 1, rows)
	if err != nil {
		return nil, err
	}
	if err := c.reserve(count); err != nil {
		return nil, err
	}
	levels, err := (&rle.Encoding{BitWidth: 1}).DecodeLevels(make([]byte, 0, count), data)
	if err != nil || len(levels) < rows {
		return nil, errBadValues
	}
	levels = levels[:rows]
	if bytes.Count(levels, []byte{0})+bytes.Count(levels, []byte{1}) != rows {
		return nil, errBadValues
	}
	return levels, nil
}
