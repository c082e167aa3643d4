package tablehost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

var (
	errTableMemory = &guest.Refusal{Code: guest.OutOfMemory, Reason: table.ErrMemory.Error()}
	errNoSuchInput = errors.New("there is no such input")
)

// upload takes more of a file that the code has made or changed. An empty piece discards what has come so far.
func (s *Session) upload(_ context.Context, more []byte) ([]byte, error) {
	if len(more) == 0 {
		s.discardUpload()
		return nil, nil
	}
	if err := s.appendUpload(more); err != nil {
		s.discardUpload()
		return nil, errTableMemory
	}
	return nil, nil
}

// A tableRequest asks for a file to be read as mayfly.read_table does, or for pandas.read_parquet.
type tableRequest struct {
	input   string // empty for what was uploaded
	options []byte // JSON
	wanted  table.Wanted
}

func decodeTableRequest(request []byte) (tableRequest, error) {
	fields, err := frame.Unpack(request, 2)
	if err != nil {
		return tableRequest{}, err
	}
	return tableRequest{input: string(fields[0]), options: fields[1]}, nil
}

// maxListBytes bounds a list of columns, which takes many times its size once it is decoded.
const maxListBytes = 256 << 10

// decodeColumnsRequest takes a list of names after the options. As in SQL, their case does not matter.
func decodeColumnsRequest(request []byte) (tableRequest, error) {
	fields, err := frame.Unpack(request, 3)
	if err != nil {
		return tableRequest{}, err
	}
	var names []string
	if len(fields[2]) > maxListBytes || json.Unmarshal(fields[2], &names) != nil {
		return tableRequest{}, errors.New("the columns are not a list of names")
	}
	named := map[string]bool{}
	for _, name := range names {
		named[strings.ToLower(name)] = true
	}
	wanted := func(_ int, name string) bool { return named[strings.ToLower(name)] }
	return tableRequest{input: string(fields[0]), options: fields[1], wanted: wanted}, nil
}

func (s *Session) openTable(ctx context.Context, request tableRequest) ([]byte, error) {
	return s.answerWith(func() (*table.Table, error) {
		if request.input == "" {
			return s.readBytes(ctx, s.uploaded, request.options, request.wanted)
		}
		input, found := FindInput(s.args.Inputs, request.input)
		if !found {
			return nil, errNoSuchInput
		}
		return s.readColumns(ctx, input, request.options, request.wanted)
	})
}

// openParquet takes a list of columns, or null for all, in place of the options.
func (s *Session) openParquet(ctx context.Context, request tableRequest) ([]byte, error) {
	return s.answerWith(func() (*table.Table, error) { return s.readRawParquet(ctx, request) })
}

// answerWith reads a table, and tells the guest of that or of why the file cannot be read.
func (s *Session) answerWith(read func() (*table.Table, error)) ([]byte, error) {
	defer s.discardUpload()
	handle, err := s.open(read)
	if fileError, ok := errors.AsType[table.Error](err); ok {
		return json.Marshal(tableFailure{Error: fileError})
	}
	if errors.Is(err, table.ErrMemory) {
		return nil, errTableMemory
	}
	if err != nil {
		return nil, err
	}
	return s.describeToGuest(handle)
}

// A frameRequest asks for an input to be read as pandas.read_csv does.
type frameRequest struct {
	input     string
	delimiter byte
	wanted    table.Wanted
}

// decodeFrameRequest takes the input, the delimiter, and a list of the columns' positions or null for all.
func decodeFrameRequest(request []byte) (frameRequest, error) {
	fields, err := frame.Unpack(request, 3)
	if err != nil {
		return frameRequest{}, err
	}
	if len(fields[1]) != 1 {
		return frameRequest{}, errors.New("the delimiter is not one byte")
	}
	var positions []int
	if len(fields[2]) > maxListBytes || json.Unmarshal(fields[2], &positions) != nil {
		return frameRequest{}, errors.New("the columns are not a list of positions")
	}
	slices.Sort(positions)
	wanted := func(position int, _ string) bool {
		_, found := slices.BinarySearch(positions, position)
		return found || positions == nil
	}
	return frameRequest{input: string(fields[0]), delimiter: fields[1][0], wanted: wanted}, nil
}

// openFrame is a shortcut. After any refusal the guest uses pandas' own parser.
func (s *Session) openFrame(ctx context.Context, request frameRequest) ([]byte, error) {
	input, found := FindInput(s.args.Inputs, request.input)
	if !found {
		return nil, errNoSuchInput
	}
	handle, err := s.open(func() (*table.Table, error) {
		return s.readInputAsPandas(ctx, input, request.delimiter, request.wanted)
	})
	if err != nil {
		return nil, errors.New("the host did not read it")
	}
	return s.describeToGuest(handle)
}

// A tableFailure tells the guest that its file or its options are to blame.
type tableFailure struct {
	Error table.Error `json:"error"`
}

// A tableAnswer tells the guest of a table. The values are not in it, since the guest asks for each column it uses.
type tableAnswer struct {
	Handle int `json:"handle"`
	Rows   int `json:"rows"`
	// Each column is its name, its type, the length of its dictionary, and the size of each of its parts.
	Columns [][]any  `json:"columns"`
	Notes   []string `json:"notes"`
	Sheets  []string `json:"sheets,omitempty"`

	Schema *table.ParquetSchema `json:"schema,omitempty"`
}

// JSON can take six bytes for one, and the encoder's buffer grows by doubling and is then copied.
const jsonExpansion = 6 * 3

func (s *Session) describeToGuest(handle int) ([]byte, error) {
	opened := s.opened[handle]
	answer := tableAnswer{
		Handle:  handle,
		Rows:    opened.Rows,
		Columns: make([][]any, len(opened.Columns)),
		Notes:   append([]string{}, opened.Notes...),
		Sheets:  opened.Sheets,
		Schema:  opened.Schema,
	}
	for i, column := range opened.Columns {
		answer.Columns[i] = []any{column.Name, column.Type, column.Len()}
		for _, part := range partsOf(column) {
			answer.Columns[i] = append(answer.Columns[i], len(part))
		}
	}
	if !s.fits(opened.DescriptionSize() * jsonExpansion) {
		return nil, errTableMemory
	}
	return json.Marshal(answer)
}

// columnParts are a column as the guest holds it: values, missing, offsets and text.
type columnParts [4][]byte

// partsOf copies nothing. Host and guest are both little-endian, as is every machine that wazero compiles for.
func partsOf(c *table.Column) columnParts {
	if c.Codes != nil {
		return columnParts{table.BytesOf(c.Codes), nil, table.BytesOf(c.Offsets), c.Bytes}
	}
	return columnParts{table.BytesOf(c.Numbers), table.BytesOf(c.Absent)}
}

// A columnRequest asks for a piece of one part of a column.
type columnRequest struct {
	handle, column, part, offset uint
}

var errNoSuchPiece = errors.New("there is no such piece")

func decodeColumnRequest(request []byte) (columnRequest, error) {
	var r columnRequest
	if _, err := fmt.Sscan(string(request), &r.handle, &r.column, &r.part, &r.offset); err != nil {
		return r, errNoSuchPiece
	}
	return r, nil
}

// readColumn returns a slice of the table, which other runs may share. The engine gives the guest a copy.
func (s *Session) readColumn(_ context.Context, r columnRequest) ([]byte, error) {
	if r.handle >= uint(len(s.opened)) {
		return nil, errNoSuchPiece
	}
	columns := s.opened[r.handle].Columns
	if r.column >= uint(len(columns)) || r.part >= uint(len(columnParts{})) {
		return nil, errNoSuchPiece
	}
	whole := partsOf(columns[r.column])[r.part]
	if r.offset >= uint(len(whole)) {
		return nil, errNoSuchPiece
	}
	return whole[r.offset:min(uint(len(whole)), r.offset+piece)], nil
}
