package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Options override the reader's guesses. One that is nil or empty leaves its matter to be guessed.
type Options struct {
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

const (
	otherColumns    = "*"
	maxOptionsBytes = 1 << 20
	optionNames     = "delimiter, quote, escape, encoding, skip_rows, header, names, trim, bad_rows, " +
		"decimal, thousands, dayfirst, missing, amounts, types"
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
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		wanted := o.Types[name]
		if !slices.Contains(allTypes, wanted) {
			return errorf("%s is not a type: use integer, float, boolean, date, datetime or text",
				Quote(string(wanted)))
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
