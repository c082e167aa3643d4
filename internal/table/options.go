package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/internal/table/jsongrid"
)

// Options override the reader's guesses. One that is nil or empty leaves its matter to be guessed.
type Options struct {
	Format Format `json:"format,omitempty"`
	// Extension is what [ExtensionOf] gives for the file's name.
	Extension string `json:"extension,omitempty"`

	Sheet      any    `json:"sheet,omitempty"` // a name, or a position from 0
	HeaderRows int    `json:"header_rows,omitempty"`
	SkipFooter *int   `json:"skip_footer,omitempty"`
	Merged     string `json:"merged,omitempty"` // "repeat" or "first"
	Orient     string `json:"orient,omitempty"` // "columns" or "index"

	Delimiter string   `json:"delimiter,omitempty"`
	Quote     *string  `json:"quote,omitempty"`  // points to "" for none
	Escape    *string  `json:"escape,omitempty"` // points to "" for none
	Encoding  string   `json:"encoding,omitempty"`
	SkipRows  *int     `json:"skip_rows,omitempty"`
	Header    *bool    `json:"header,omitempty"`
	Names     []string `json:"names,omitempty"`
	Trim      *bool    `json:"trim,omitempty"`
	BadRows   string   `json:"bad_rows,omitempty"` // "keep", "skip" or "error"

	Decimal   string    `json:"decimal,omitempty"`
	Thousands string    `json:"thousands,omitempty"`
	DayFirst  *bool     `json:"dayfirst,omitempty"`
	Missing   *[]string `json:"missing,omitempty"`
	// Amounts reads as numbers the columns that would stay text for a currency, a percent sign, an accountant's
	// brackets, commas that are likely thousands, or a spreadsheet's error cells. SQL asks for it.
	Amounts bool `json:"amounts,omitempty"`
	// Types is by the column's name. The name "*" stands for every other column.
	Types map[string]Type `json:"types,omitempty"`
}

// The values of [Options.BadRows].
const (
	keepBadRows   = "keep"
	skipBadRows   = "skip"
	refuseBadRows = "error"
)

// The values of [Options.Merged].
const (
	repeatMerged    = "repeat"
	keepFirstMerged = "first"
)

const (
	otherColumns    = "*"
	maxOptionsBytes = 1 << 20
	optionNames     = "delimiter, quote, escape, encoding, skip_rows, header, names, trim, bad_rows, " +
		"decimal, thousands, dayfirst, missing, amounts, types, " +
		"format, sheet, header_rows, skip_footer, merged, orient"
)

var allTypes = []Type{Integer, Float, Boolean, Date, Datetime, Text}

// ParseOptions reads options from a JSON object.
func ParseOptions(text []byte) (Options, error) {
	if len(text) > maxOptionsBytes {
		return Options{}, Error("the options are too long")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()

	var options Options
	err := decoder.Decode(&options)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Options{}, errorf("the option %s cannot be of type %.20s", wrong.Field, wrong.Value)
	}
	if err != nil {
		problem := strings.Replace(err.Error(), "json: unknown field", "there is no option", 1)
		return Options{}, errorf("%.100s: the options are %s", problem, optionNames)
	}
	return options, nil
}

func (o *Options) check() error {
	quote := valueOf(o.Quote)
	switch {
	case !isSyntaxCharacter(o.Delimiter), !isSyntaxCharacter(quote), !isSyntaxCharacter(valueOf(o.Escape)):
		return Error("delimiter, quote and escape must each be one ASCII character, and no line end")
	case o.Delimiter != "" && o.Delimiter == quote:
		return Error("delimiter and quote must differ")
	case quote == " ", quote == "\t":
		return Error("quote cannot be a space or a tab")
	case !slices.Contains([]string{"", ".", ","}, o.Decimal):
		return Error(`decimal must be "." or ","`)
	case o.Thousands != "" && (o.Thousands == o.Decimal || !slices.Contains(groupMarks, o.Thousands)):
		return Error(`thousands must be ",", ".", "'" or a space, and differ from decimal`)
	case !slices.Contains([]string{"", keepBadRows, skipBadRows, refuseBadRows}, o.BadRows):
		return Error(`bad_rows must be "keep", "skip" or "error"`)
	case valueOf(o.SkipRows) < 0:
		return Error("skip_rows is negative")
	}
	if err := o.checkFormatOptions(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		wanted := o.Types[name]
		if !slices.Contains(allTypes, wanted) {
			return errorf("%s is not a type: use integer, float, boolean, date, datetime or text",
				Quote(string(wanted)))
		}
	}
	return nil
}

func (o *Options) checkFormatOptions() error {
	switch o.Sheet.(type) {
	case nil, string, float64:
	default:
		return Error("sheet must be one name, or a position from 0")
	}
	switch {
	case o.Format != "" && !slices.Contains(allFormats, o.Format):
		return Error(`format must be "csv", "xlsx", "parquet", "json" or "jsonl"`)
	case o.HeaderRows < 0 || o.HeaderRows > maxSheetTitles:
		return errorf("header_rows must be from 1 to %d", maxSheetTitles)
	case valueOf(o.SkipFooter) < 0:
		return Error("skip_footer is negative")
	case !slices.Contains([]string{"", repeatMerged, keepFirstMerged}, o.Merged):
		return Error(`merged must be "repeat" or "first"`)
	case !slices.Contains([]string{"", jsongrid.ByColumns, jsongrid.ByIndex}, o.Orient):
		return Error(`orient must be "columns" or "index"`)
	}
	return nil
}

// checkFor refuses an option that would do nothing to a file of some format.
func (o *Options) checkFor(format Format) error {
	isJSON := format == JSON || format == JSONLines
	uses := []struct {
		name           string
		given, applies bool
	}{
		{name: "delimiter", given: o.Delimiter != "", applies: format == CSV},
		{name: "quote", given: o.Quote != nil, applies: format == CSV},
		{name: "escape", given: o.Escape != nil, applies: format == CSV},
		{name: "trim", given: o.Trim != nil, applies: format == CSV || format == Workbook},
		{name: "bad_rows", given: o.BadRows != "", applies: format == CSV},
		{name: "encoding", given: o.Encoding != "", applies: format == CSV || isJSON},
		{name: "skip_rows", given: o.SkipRows != nil, applies: format == CSV || format == Workbook},
		{name: "header", given: o.Header != nil, applies: format != Parquet},
		{name: "sheet", given: o.Sheet != nil, applies: format == Workbook || isJSON},
		{name: "header_rows", given: o.HeaderRows != 0, applies: format == Workbook},
		{name: "skip_footer", given: o.SkipFooter != nil, applies: format == Workbook},
		{name: "merged", given: o.Merged != "", applies: format == Workbook},
		{name: "orient", given: o.Orient != "", applies: isJSON},
	}
	for _, use := range uses {
		if use.given && !use.applies {
			return errorf("it is %s, to which the option %s does not apply", format, use.name)
		}
	}
	return nil
}

// isSyntaxCharacter reports whether a text is empty, or can serve as a delimiter, a quote or an escape.
func isSyntaxCharacter(text string) bool {
	return len(text) <= 1 && text != "\n" && text != "\r" && utf8.ValidString(text)
}

// implyDecimal sets the decimal mark if the thousands separator leaves only one.
func (o *Options) implyDecimal() {
	switch o.Thousands {
	case ",":
		o.Decimal = "."
	case ".":
		o.Decimal = ","
	}
}

// typeOf returns the type that is asked of a column, or "" if it is to be inferred.
func (o *Options) typeOf(name string) Type {
	if wanted, ok := o.Types[name]; ok {
		return wanted
	}
	return o.Types[otherColumns]
}

// valueOf returns an option's value, or the zero value if the option is not set.
func valueOf[T any](option *T) T {
	if option == nil {
		var zero T
		return zero
	}
	return *option
}
