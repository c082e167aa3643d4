package tablehost

import (
	"context"

	"github.com/mayfly-sandbox/mayfly/internal/table"
)

// These keep a description within a model's context.
const (
	surveyedColumns  = 60
	surveyedRows     = 5
	surveyedSuspects = 10
	surveyedNotes    = 20
	surveyedSheets   = 50
	// longestText is far more than is shown, so that the sanitizer sees the whole of a secret that starts in view.
	longestText = 4096
)

// A Survey is what a description is made from. Its texts are from the file, and have not been sanitized.
type Survey struct {
	Format  table.Format
	Dialect table.Dialect
	Sheet   string
	Sheets  []string
	Notes   []string
	Pandas  string // Python that loads the file

	Rows         int
	Columns      []SurveyedColumn
	TotalColumns int

	Suspects      []table.Suspect
	TotalSuspects int
}

// A SurveyedColumn is one of a table's first columns.
type SurveyedColumn struct {
	Name    string
	Type    table.Type
	Missing int
	Summary table.Summary
	Sample  []*string // its first values; nil where one is missing
}

// SampleRows returns how many values each column's sample has.
func (s *Survey) SampleRows() int { return max(0, min(s.Rows, surveyedRows)) }

// Survey implements [Host].
func (s *Session) Survey(ctx context.Context, name string, options []byte) (*Survey, error) {
	input, found := FindInput(s.args.Inputs, name)
	if !found {
		return nil, errNoSuchInput
	}
	t, err := s.readColumns(ctx, input, options, nil)
	if err != nil {
		return nil, err
	}

	survey := &Survey{
		Format:       t.Format,
		Dialect:      t.Dialect,
		Sheet:        clip(t.Sheet),
		Notes:        firstN(t.Notes, surveyedNotes),
		Pandas:       t.PandasCall(input.Name, string(options)),
		Rows:         t.Rows,
		TotalColumns: len(t.Columns),
	}
	for _, sheet := range firstN(t.Sheets, surveyedSheets) {
		survey.Sheets = append(survey.Sheets, clip(sheet))
	}
	for _, column := range firstN(t.Columns, surveyedColumns) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		survey.Columns = append(survey.Columns, surveyColumn(column, survey.SampleRows()))
	}

	survey.Suspects, survey.TotalSuspects = t.Suspects(ctx, surveyedSuspects)
	for i, suspect := range survey.Suspects {
		survey.Suspects[i].Column = clip(suspect.Column)
		survey.Suspects[i].Text = clip(suspect.Text)
	}
	return survey, ctx.Err()
}

func surveyColumn(column *table.Column, sampleRows int) SurveyedColumn {
	summary := column.Summarize()
	summary.Least = clip(summary.Least)
	summary.Most = clip(summary.Most)
	for i, count := range summary.Commonest {
		summary.Commonest[i].Value = clip(count.Value)
	}

	sample := make([]*string, sampleRows)
	for row := range sample {
		if text, present := column.Cell(row); present {
			sample[row] = new(clip(text))
		}
	}
	return SurveyedColumn{
		Name:    clip(column.Name),
		Type:    column.Type,
		Missing: column.Missing,
		Summary: summary,
		Sample:  sample,
	}
}

func clip(text string) string { return text[:min(len(text), longestText)] }

func firstN[T any](values []T, n int) []T { return values[:min(len(values), n)] }
