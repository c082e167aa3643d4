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

// Options override the reader's guesses. docs/csv.md explains each.
type Options struct {
	Delimiter string   `json:"delimiter,omitempty"`
	Quote     *string  `json:"quote,omitempty"` // empty for none
	Escape    *string  `json:"escape,omitempty"`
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
	// Types is by name. The name "*" stands for every other column.
	Types map[string]Type `json:"types,omitempty"`
}

const optionNames = "delimiter, quote, escape, encoding, skip_rows, header, names, trim, bad_rows, decimal, thousands, dayfirst, missing, types"

// ParseOptions reads a JSON object.
func ParseOptions(text []byte) (o Options, err error) {
	if len(text) > 1<<20 {
		return o, Error("the options are too long")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&o)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return o, errorf("the option %s cannot be of type %.20s", wrong.Field, wrong.Value)
	} else if err != nil {
		return o, errorf("%.100s: the options are %s", strings.Replace(err.Error(), "json: unknown field", "there is no option", 1), optionNames)
	}
	return o, nil
}

func (o *Options) check() error {
	character := func(s *string) bool {
		return s == nil || len(*s) <= 1 && *s != "\n" && *s != "\r" && utf8.ValidString(*s)
	}
	switch {
	case !character(&o.Delimiter) || !character(o.Quote) || !character(o.Escape):
		return Error("delimiter, quote and escape must each be one ASCII character, and no line end")
	case o.Delimiter != "" && o.Quote != nil && o.Delimiter == *o.Quote:
		return Error("delimiter and quote must differ")
	case o.Decimal != "" && o.Decimal != "." && o.Decimal != ",":
		return Error(`decimal must be "." or ","`)
	case o.Thousands != "" && (o.Thousands == o.Decimal || !slices.Contains(groupMarks, o.Thousands)):
		return Error(`thousands must be ",", ".", "'" or a space, and differ from decimal`)
	case !slices.Contains([]string{"", "keep", "skip", "error"}, o.BadRows):
		return Error(`bad_rows must be "keep", "skip" or "error"`)
	case o.SkipRows != nil && *o.SkipRows < 0:
		return Error("skip_rows is negative")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		if !slices.Contains([]Type{Integer, Float, Boolean, Date, Datetime, Text}, o.Types[name]) {
			return errorf("%s is not a type: use integer, float, boolean, date, datetime or text", Quote(string(o.Types[name])))
		}
	}
	if other := map[string]string{",": ".", ".": ","}[o.Thousands]; other != "" {
		o.Decimal = other
	}
	return nil
}

func (o *Options) typeOf(name string) Type {
	if wanted, ok := o.Types[name]; ok {
		return wanted
	}
	return o.Types["*"]
}
