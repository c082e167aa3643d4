package mayfly

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unsafe"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// maxPiece bounds the copies that are made of a column on its way to the guest.
const maxPiece = 1 << 20

// runTables are the tables that one run has had the host read. The other end is
// assets/runner/mayfly/_columns.py.
type runTables struct {
	*run
	budget   table.Budget
	opened   []*table.Table
	uploaded []byte
}

func (r *run) tables() *runTables {
	if r.csv == nil {
		r.csv = &runTables{run: r, budget: table.Budget{Limit: r.bounds.Memory}}
	}
	return r.csv
}

// held is the host's memory that counts against the run.
func (t *runTables) held() int64 {
	if t == nil {
		return 0
	}
	return min(t.budget.Used(), t.budget.Limit)
}

// upload takes more of a file that is not an input as it was given.
func (t *runTables) upload(piece []byte) error {
	if t.budget.Used()+2*int64(len(t.uploaded)+len(piece)) > t.budget.Limit {
		t.uploaded = nil
		return table.ErrMemory
	}
	t.uploaded = append(t.uploaded, piece...)
	return nil
}

// read reads an input, by way of the user's cache.
func (t *runTables) read(ctx context.Context, input engines.Input, options table.Options) (*table.Table, error) {
	content, err := t.inputs.digests[input.Name]()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	return t.tableCache.Get(ctx, table.Key{User: t.User, Content: content, Options: string(text)}, &t.budget, func() (*table.Table, bool, error) {
		read, err := table.Read(ctx, input.Content, input.Size, options, &t.budget)
		return read, t.unchanged(input.Content), err
	})
}

// unchanged is false of a file that may no longer be what was hashed.
func (t *runTables) unchanged(content io.ReaderAt) bool {
	file, ok := content.(*os.File)
	if !ok {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.ModTime().Before(t.admitted)
}

// open takes the name of an input, or nothing for what was uploaded, and options.
func (t *runTables) open(ctx context.Context, request []byte) ([]byte, error) {
	fields, err := frame.Unpack(request, 2)
	if err != nil {
		return nil, err
	}
	uploaded, spent := t.uploaded, t.budget.Used()
	t.uploaded = nil
	options, err := table.ParseOptions(fields[1])
	var read *table.Table
	switch i := slices.IndexFunc(t.inputs.list, func(in engines.Input) bool { return in.Name == string(fields[0]) }); {
	case err != nil:
	case i >= 0:
		read, err = t.read(ctx, t.inputs.list[i], options)
	case len(fields[0]) == 0:
		read, err = table.Read(ctx, bytes.NewReader(uploaded), int64(len(uploaded)), options, &t.budget)
	default:
		err = errors.New("there is no such input")
	}
	handle := slices.Index(t.opened, read)
	if err != nil || handle >= 0 {
		_ = t.budget.Take(spent - t.budget.Used())
	} else {
		handle, t.opened = len(t.opened), append(t.opened, read)
	}
	if blamed, ok := errors.AsType[table.Error](err); ok {
		return json.Marshal(map[string]any{"error": blamed})
	} else if err != nil && !errors.Is(err, table.ErrMemory) {
		return nil, t.sanitized(err)
	} else if err != nil {
		return nil, err
	}
	return describeToGuest(handle, read)
}

func describeToGuest(handle int, t *table.Table) ([]byte, error) {
	columns := make([][]any, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = []any{c.Name, c.Type, c.Len()}
		for _, part := range partsOf(c) {
			columns[i] = append(columns[i], len(part))
		}
	}
	return json.Marshal(map[string]any{"handle": handle, "rows": t.Rows, "columns": columns, "notes": append([]string{}, t.Notes...), "alarms": t.Alarms})
}

// partsOf is a column as the guest holds it: values, missing, offsets and text. Host
// and guest are both little-endian, as is every machine that wazero compiles for.
func partsOf(c *table.Column) [4][]byte {
	if c.Codes != nil {
		return [4][]byte{bytesOf(c.Codes), nil, bytesOf(c.Offsets), c.Bytes}
	}
	return [4][]byte{bytesOf(c.Numbers), bytesOf(c.Absent)}
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// piece takes a table's handle, a column, a part and an offset. The guest gets a copy.
func (t *runTables) piece(request []byte) ([]byte, error) {
	var handle, column, part, offset uint
	_, err := fmt.Sscan(string(request[:min(len(request), 100)]), &handle, &column, &part, &offset)
	if err == nil && handle < uint(len(t.opened)) && column < uint(len(t.opened[handle].Columns)) && part < 4 {
		if whole := partsOf(t.opened[handle].Columns[column])[part]; offset < uint(len(whole)) {
			return whole[offset:min(uint(len(whole)), offset+maxPiece)], nil
		}
	}
	return nil, errors.New("there is no such piece")
}
