package mayfly

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// These keep a description within a model's context.
const (
	describedColumns = 60
	describedRows    = 5
	describedFlags   = 10
	describedNotes   = 20
	describedBytes   = 24 << 10
)

// A DescribeRequest is a CSV file to describe.
type DescribeRequest struct {
	File File
	User string // as in a [Request]; later runs of the same user find the file parsed
	// Options override the reader's guesses. They are those of mayfly.read_csv.
	Options map[string]any
	Slot    Slot // as in a [Request]
}

// A Description says what is in a CSV file. Every text from the file is cut to length,
// and has its control and invisible characters spelt out.
type Description struct {
	Name    string  `json:"name"`
	Bytes   int64   `json:"bytes"`
	Dialect Dialect `json:"dialect"`
	Rows    int     `json:"rows"`

	TotalColumns int                 `json:"total_columns"`
	Columns      []ColumnDescription `json:"columns"` // the first of them
	// Sample is the first rows of those columns. A cell is nil, a string, a bool or a [json.Number].
	Sample [][]any `json:"sample"`

	Notes []string `json:"notes"`
	// Pandas is Python that loads the file as it is described.
	Pandas string `json:"pandas"`
	// Flagged are the first cells that read like instructions to a model. It is a hint:
	// that there are none is no guarantee.
	Flagged      []FlaggedCell `json:"flagged"`
	TotalFlagged int           `json:"total_flagged"`
}

// A Dialect is how a CSV file is written.
type Dialect struct {
	Delimiter string `json:"delimiter"`
	Quote     string `json:"quote"`
	Escape    string `json:"escape"` // empty if a quote is doubled
	Encoding  string `json:"encoding"`
	Newline   string `json:"newline"`
	Gzip      bool   `json:"gzip"`
	SkipRows  int    `json:"skip_rows"`
	Header    bool   `json:"header"`
	Decimal   string `json:"decimal"`
}

// A ColumnDescription has values as [Description.Sample] does.
type ColumnDescription struct {
	Name      string       `json:"name"`
	Type      string       `json:"type"` // "integer", "float", "boolean", "date", "datetime" or "text"
	Missing   int          `json:"missing"`
	Distinct  int          `json:"distinct"`
	Min       any          `json:"min"`
	Max       any          `json:"max"`
	Commonest []ValueCount `json:"commonest"` // of the values that occur more than once
}

// A ValueCount is a value, and how many rows have it.
type ValueCount struct {
	Value any `json:"value"`
	Count int `json:"count"`
}

// A FlaggedCell is the first place where a text is found.
type FlaggedCell struct {
	Row    int    `json:"row"` // of the data, from 1; 0 is the header or a title above it
	Column string `json:"column"`
	Text   string `json:"text"`
}

// Describe reads a CSV file within the limits of a run, and runs no code. A file that
// cannot be read is an [ErrInvalidRequest].
func (s *Sandbox) Describe(ctx context.Context, request DescribeRequest) (_ *Description, err error) {
	defer func() { err = s.sanitized(err) }()
	r, err := s.admit(ctx, Request{Files: []File{request.File}, User: request.User}, false)
	if err != nil {
		return nil, err
	}
	defer r.release()
	if r.plan.refusal != nil {
		return nil, invalid("%s", r.plan.refusal.Message)
	}
	text := []byte("{}")
	if len(request.Options) > 0 {
		if text, err = json.Marshal(request.Options); err != nil {
			return nil, invalid("the options: %v", err)
		}
	}
	limited, cancel := context.WithTimeout(ctx, r.bounds.Time)
	defer cancel()
	input := r.inputs.list[0]
	d := &Description{Name: table.Visible(input.Name), Bytes: input.Size}
	options, err := table.ParseOptions(text)
	if err == nil {
		var t *table.Table
		if t, err = r.tables().read(limited, input, options); err == nil {
			d.Pandas = s.data(t.PandasCall(input.Name, string(text)), false)
			err = s.describe(limited, d, t)
		}
	}
	switch _, blamed := errors.AsType[table.Error](err); {
	case blamed:
		return nil, invalid("%s: %v", quoted(input.Name), err)
	case errors.Is(err, table.ErrMemory):
		return nil, invalid("%s: %v of %s (limits.memory)", quoted(input.Name), err, settings.Size(r.bounds.Memory))
	case err != nil && ctx.Err() == nil && limited.Err() != nil:
		return nil, invalid("%s could not be read within %v (limits.timeout)", quoted(input.Name), r.bounds.Time)
	case err != nil:
		return nil, err
	}
	return d, nil
}

func (s *Sandbox) describe(ctx context.Context, d *Description, t *table.Table) error {
	visible := func(text string) string { return table.Visible(s.data(text[:min(len(text), 4096)], false)) }
	d.Dialect, d.Rows, d.TotalColumns = Dialect(t.Dialect), t.Rows, len(t.Columns)
	d.Columns, d.Sample, d.Notes, d.Flagged = []ColumnDescription{}, make([][]any, min(t.Rows, describedRows)), []string{}, []FlaggedCell{}
	for _, note := range t.Notes[:min(len(t.Notes), describedNotes)] {
		d.Notes = append(d.Notes, s.data(note, false))
	}
	size := len(d.Pandas) + len(strings.Join(d.Notes, ""))
	for _, c := range t.Columns {
		if len(d.Columns) == describedColumns || size > describedBytes || ctx.Err() != nil {
			break
		}
		cell := func(text string, present bool) any {
			shown := visible(text)
			switch size += len(shown) + 16; {
			case !present:
				return nil
			case c.Type == table.Boolean:
				return text == "true"
			case c.Numbers != nil && json.Valid([]byte(shown)):
				return json.Number(shown)
			}
			return shown
		}
		summary := c.Summarize()
		column := ColumnDescription{
			Name: visible(c.Name), Type: string(c.Type), Missing: c.Missing, Distinct: summary.Distinct,
			Min: cell(summary.Least, summary.Distinct > 0), Max: cell(summary.Most, summary.Distinct > 0), Commonest: []ValueCount{},
		}
		for _, count := range summary.Commonest {
			column.Commonest = append(column.Commonest, ValueCount{cell(count.Value, true), count.Rows})
		}
		for row := range d.Sample {
			d.Sample[row] = append(d.Sample[row], cell(c.Cell(row)))
		}
		d.Columns, size = append(d.Columns, column), size+len(column.Name)+100
	}
	var suspects []table.Suspect
	suspects, d.TotalFlagged = t.Suspects(ctx, describedFlags)
	for _, suspect := range suspects {
		d.Flagged = append(d.Flagged, FlaggedCell{suspect.Row, visible(suspect.Column), visible(suspect.Text)})
	}
	return ctx.Err()
}
