package mayfly

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
	"github.com/mayfly-sandbox/mayfly/internal/table"
	"github.com/mayfly-sandbox/mayfly/internal/tablehost"
)

// describedBytes keeps a description within a model's context.
const describedBytes = 24 << 10

// A DescribeRequest is a file to describe: CSV, an Excel workbook, Parquet, JSON or JSON Lines.
type DescribeRequest struct {
	File File
	User string // as in a [Request]; later runs of the same user find the file parsed
	// Options override the reader's guesses. They are those of mayfly.read_table.
	Options map[string]any
	Slot    Slot // as in a [Request]
	// Tenant is as in a [Request].
	Tenant string
	// Sheet names the sheet of a workbook to describe. It is the option "sheet".
	Sheet string

	// Notebook, if set, describes the file as that notebook's next step would find it. For a file that the notebook
	// has, such as one that a step wrote, give only [File.Name].
	Notebook string

	// MaxTimeout and MaxMemory are as in a [Request].
	MaxTimeout time.Duration
	MaxMemory  int64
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

	toRead := Request{
		Files:    []File{request.File},
		User:     request.User,
		Tenant:   request.Tenant,
		Notebook: request.Notebook,
		Slot:     request.Slot,

		MaxTimeout: request.MaxTimeout,
		MaxMemory:  request.MaxMemory,
	}
	return inTurn(ctx, s, toRead, func(request pipeline.Request) (*Description, error) {
		input, survey, err := s.pipeline.SurveyTable(ctx, request, options)
		if err != nil {
			return nil, publicError(err)
		}
		d := describer{sanitizer: s.pipeline.Sanitizer}
		return d.describe(input, survey), nil
	})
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

func (d *describer) describe(input engines.Input, survey *tablehost.Survey) *Description {
	description := &Description{
		Name:         table.Visible(input.Name),
		Bytes:        input.Size,
		Format:       string(survey.Format),
		Sheet:        d.visible(survey.Sheet),
		Dialect:      Dialect(survey.Dialect),
		Rows:         survey.Rows,
		TotalColumns: survey.TotalColumns,
		Columns:      []ColumnDescription{},
		Sample:       make([][]any, survey.SampleRows()),
		Notes:        []string{},
		Pandas:       d.sanitizer.Data(survey.Pandas),
		Flagged:      []FlaggedCell{},
		TotalFlagged: survey.TotalSuspects,
	}
	for _, note := range survey.Notes {
		description.Notes = append(description.Notes, d.sanitizer.Data(note))
	}
	d.size = len(description.Pandas) + len(strings.Join(description.Notes, ""))
	for _, sheet := range survey.Sheets {
		description.Sheets = append(description.Sheets, d.visible(sheet))
	}
	d.size += len(strings.Join(description.Sheets, ""))

	for _, column := range survey.Columns {
		if d.size > describedBytes {
			break
		}
		description.Columns = append(description.Columns, d.column(column))
		for row, text := range column.Sample {
			description.Sample[row] = append(description.Sample[row], d.cell(column.Type, text))
		}
	}

	for _, suspect := range survey.Suspects {
		flagged := FlaggedCell{Row: suspect.Row, Column: d.visible(suspect.Column), Text: d.visible(suspect.Text)}
		description.Flagged = append(description.Flagged, flagged)
	}
	return description
}

func (d *describer) column(column tablehost.SurveyedColumn) ColumnDescription {
	summary := column.Summary
	var least, most *string
	if summary.Distinct > 0 {
		least = &summary.Least
		most = &summary.Most
	}
	described := ColumnDescription{
		Name:      d.visible(column.Name),
		Type:      string(column.Type),
		Missing:   column.Missing,
		Distinct:  summary.Distinct,
		Min:       d.cell(column.Type, least),
		Max:       d.cell(column.Type, most),
		Commonest: []ValueCount{},
	}
	for _, count := range summary.Commonest {
		common := ValueCount{Value: d.cell(column.Type, &count.Value), Count: count.Rows}
		described.Commonest = append(described.Commonest, common)
	}
	d.size += len(described.Name) + columnOverhead
	return described
}

// cell returns a value in the form that [Description.Sample] has. The text of a missing one is nil.
func (d *describer) cell(columnType table.Type, text *string) any {
	d.size += cellOverhead
	if text == nil {
		return nil
	}
	shown := d.visible(*text)
	d.size += len(shown)
	isNumber := columnType == table.Integer || columnType == table.Float
	switch {
	case columnType == table.Boolean:
		return *text == "true"
	case isNumber && numberPattern.MatchString(shown):
		return json.Number(shown)
	default:
		return shown
	}
}

// numberPattern matches a number as JSON has it, and so neither an infinity nor what the sanitizer has replaced.
var numberPattern = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// visible returns a text from the file without secrets, cut to length, and with its invisible characters spelt out.
func (d *describer) visible(text string) string { return table.Visible(d.sanitizer.Data(text)) }
