package mayfly

import (
	"context"
	"encoding/json"
	"maps"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// These keep a description within a model's context.
const (
	describedColumns = 60
	describedRows    = 5
	describedFlags   = 10
	describedNotes   = 20
	describedSheets  = 50
	describedBytes   = 24 << 10
)

// A DescribeRequest is a file to describe: CSV, an Excel workbook, Parquet, JSON or JSON Lines.
type DescribeRequest struct {
	File File
	User string // as in a [Request]; later runs of the same user find the file parsed
	// Options override the reader's guesses. They are those of mayfly.read_table.
	Options map[string]any
	Slot    Slot // as in a [Request]
	// Sheet names the sheet of a workbook to describe. It is the option "sheet".
	Sheet string

	// Notebook, if set, describes the file as that notebook's next step would find it. For a file that the notebook
	// has, such as one that a step wrote, give only [File.Name].
	Notebook string
}

// Describe reads a table within the limits of a run, and runs no code. A file that
// cannot be read is an [ErrInvalidRequest].
func (s *Sandbox) Describe(ctx context.Context, request DescribeRequest) (*Description, error) {
	given := map[string]any{}
	maps.Copy(given, request.Options)
	if request.Sheet != "" {
		given["sheet"] = request.Sheet
	}
	options, err := json.Marshal(given)
	if err != nil {
		return nil, s.pipeline.Sanitizer.Error(invalid("the options: %v", err))
	}

	var description *Description
	describe := func(ctx context.Context, input engines.Input, t *table.Table) error {
		d := describer{sanitizer: s.pipeline.Sanitizer}
		description = d.describe(ctx, input, t, string(options))
		return ctx.Err()
	}
	toRead := Request{Files: []File{request.File}, User: request.User, Notebook: request.Notebook, Slot: request.Slot}
	if err := s.pipeline.ReadTable(ctx, toPipelineRequest(toRead), options, describe); err != nil {
		return nil, publicError(err)
	}
	return description, nil
}

// A describer writes one description.
type describer struct {
	sanitizer pipeline.Sanitizer
	size      int // roughly how many bytes of JSON it has written
}

// Roughly how many bytes of JSON go around a cell and a column.
const (
	cellOverhead   = 16
	columnOverhead = 100
)

func (d *describer) describe(ctx context.Context, input engines.Input, t *table.Table, options string) *Description {
	description := &Description{
		Name:         table.Visible(input.Name),
		Bytes:        input.Size,
		Format:       string(t.Format),
		Sheet:        d.visible(t.Sheet),
		Dialect:      Dialect(t.Dialect),
		Rows:         t.Rows,
		TotalColumns: len(t.Columns),
		Columns:      []ColumnDescription{},
		Sample:       make([][]any, min(t.Rows, describedRows)),
		Notes:        []string{},
		Pandas:       d.sanitizer.Data(t.PandasCall(input.Name, options)),
		Flagged:      []FlaggedCell{},
	}
	for _, note := range t.Notes[:min(len(t.Notes), describedNotes)] {
		description.Notes = append(description.Notes, d.sanitizer.Data(note))
	}
	d.size = len(description.Pandas) + len(strings.Join(description.Notes, ""))
	for _, sheet := range t.Sheets[:min(len(t.Sheets), describedSheets)] {
		description.Sheets = append(description.Sheets, d.visible(sheet))
	}
	d.size += len(strings.Join(description.Sheets, ""))

	for _, column := range t.Columns {
		if len(description.Columns) == describedColumns || d.size > describedBytes || ctx.Err() != nil {
			break
		}
		description.Columns = append(description.Columns, d.column(column))
		for row := range description.Sample {
			text, present := column.Cell(row)
			description.Sample[row] = append(description.Sample[row], d.cell(column, text, present))
		}
	}

	suspects, total := t.Suspects(ctx, describedFlags)
	description.TotalFlagged = total
	for _, suspect := range suspects {
		flagged := FlaggedCell{Row: suspect.Row, Column: d.visible(suspect.Column), Text: d.visible(suspect.Text)}
		description.Flagged = append(description.Flagged, flagged)
	}
	return description
}

func (d *describer) column(column *table.Column) ColumnDescription {
	summary := column.Summarize()
	hasValues := summary.Distinct > 0
	described := ColumnDescription{
		Name:      d.visible(column.Name),
		Type:      string(column.Type),
		Missing:   column.Missing,
		Distinct:  summary.Distinct,
		Min:       d.cell(column, summary.Least, hasValues),
		Max:       d.cell(column, summary.Most, hasValues),
		Commonest: []ValueCount{},
	}
	for _, count := range summary.Commonest {
		common := ValueCount{Value: d.cell(column, count.Value, true), Count: count.Rows}
		described.Commonest = append(described.Commonest, common)
	}
	d.size += len(described.Name) + columnOverhead
	return described
}

// cell returns a value in the form that [Description.Sample] has.
func (d *describer) cell(column *table.Column, text string, present bool) any {
	shown := d.visible(text)
	d.size += len(shown) + cellOverhead
	switch {
	case !present:
		return nil
	case column.Type == table.Boolean:
		return text == "true"
	case column.Numbers != nil && json.Valid([]byte(shown)):
		return json.Number(shown)
	default:
		return shown
	}
}

// visible returns a text from the file without secrets, cut to length, and with its invisible characters spelt out.
func (d *describer) visible(text string) string {
	const longestSanitized = 4096 // far more than is shown
	return table.Visible(d.sanitizer.Data(text[:min(len(text), longestSanitized)]))
}
