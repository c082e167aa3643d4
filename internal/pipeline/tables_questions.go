package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unsafe"

	"github.com/mayfly-sandbox/mayfly/internal/guest"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

var errTableMemory = &guest.Refusal{Code: guest.OutOfMemory, Reason: table.ErrMemory.Error()}

// upload takes more of a file that the code has made or changed.
func (c *conversation) upload(_ context.Context, more []byte) ([]byte, error) {
	t := c.tables
	needed := 2 * int64(len(t.uploaded)+len(more)) // append may double it
	if t.budget.Used()+needed > t.budget.Limit {
		t.uploaded = nil
		return nil, errTableMemory
	}
	t.uploaded = append(t.uploaded, more...)
	return nil, nil
}

// A tableRequest asks for a file to be read as mayfly.read_csv does.
type tableRequest struct {
	input   string // empty for what was uploaded
	options []byte // JSON
}

func decodeTableRequest(request []byte) (tableRequest, error) {
	fields, err := frame.Unpack(request, 2)
	if err != nil {
		return tableRequest{}, err
	}
	return tableRequest{input: string(fields[0]), options: fields[1]}, nil
}

func (c *conversation) openTable(ctx context.Context, request tableRequest) ([]byte, error) {
	t := c.tables
	uploaded := t.uploaded
	t.uploaded = nil

	handle, err := t.open(func() (*table.Table, error) {
		if request.input == "" {
			return t.readBytes(ctx, uploaded, request.options)
		}
		input, found := c.run.inputs.find(request.input)
		if !found {
			return nil, errors.New("there is no such input")
		}
		return t.readInput(ctx, input, request.options)
	})
	if fileError, ok := errors.AsType[table.Error](err); ok {
		return json.Marshal(map[string]any{"error": fileError})
	}
	if errors.Is(err, table.ErrMemory) {
		return nil, errTableMemory
	}
	if err != nil {
		return nil, err
	}
	return describeToGuest(handle, t.opened[handle])
}

// A frameRequest asks for an input to be read as pandas.read_csv does.
type frameRequest struct {
	input     string
	delimiter byte
}

func decodeFrameRequest(request []byte) (frameRequest, error) {
	fields, err := frame.Unpack(request, 2)
	if err != nil {
		return frameRequest{}, err
	}
	if len(fields[1]) != 1 {
		return frameRequest{}, errors.New("the delimiter is not one byte")
	}
	return frameRequest{input: string(fields[0]), delimiter: fields[1][0]}, nil
}

// openFrame is a shortcut. After any refusal the guest uses pandas' own parser.
func (c *conversation) openFrame(ctx context.Context, request frameRequest) ([]byte, error) {
	input, found := c.run.inputs.find(request.input)
	if !found {
		return nil, errors.New("there is no such input")
	}
	t := c.tables
	handle, err := t.open(func() (*table.Table, error) { return t.readInputAsPandas(ctx, input, request.delimiter) })
	if err != nil {
		return nil, errors.New("the host did not read it")
	}
	return describeToGuest(handle, t.opened[handle])
}

// describeToGuest gives each column's name, type and length, and the size of each of its parts.
func describeToGuest(handle int, t *table.Table) ([]byte, error) {
	columns := make([][]any, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = []any{column.Name, column.Type, column.Len()}
		for _, part := range partsOf(column) {
			columns[i] = append(columns[i], len(part))
		}
	}
	return json.Marshal(map[string]any{
		"handle":  handle,
		"rows":    t.Rows,
		"columns": columns,
		"notes":   append([]string{}, t.Notes...),
		"alarms":  t.Alarms,
	})
}

// columnParts are a column as the guest holds it: values, missing, offsets and text.
type columnParts [4][]byte

// partsOf copies nothing. Host and guest are both little-endian, as is every machine that wazero compiles for.
func partsOf(c *table.Column) columnParts {
	if c.Codes != nil {
		return columnParts{bytesOf(c.Codes), nil, bytesOf(c.Offsets), c.Bytes}
	}
	return columnParts{bytesOf(c.Numbers), bytesOf(c.Absent)}
}

func bytesOf[T any](values []T) []byte {
	var one T
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	return unsafe.Slice(start, len(values)*int(unsafe.Sizeof(one)))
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
func (c *conversation) readColumn(_ context.Context, r columnRequest) ([]byte, error) {
	if r.handle >= uint(len(c.tables.opened)) {
		return nil, errNoSuchPiece
	}
	columns := c.tables.opened[r.handle].Columns
	if r.column >= uint(len(columns)) || r.part >= uint(len(columnParts{})) {
		return nil, errNoSuchPiece
	}
	whole := partsOf(columns[r.column])[r.part]
	if r.offset >= uint(len(whole)) {
		return nil, errNoSuchPiece
	}
	return whole[r.offset:min(uint(len(whole)), r.offset+piece)], nil
}
