// Package jsongrid finds the table in a JSON file, or in a file that has a JSON value on each line.
package jsongrid

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mayfly-sandbox/mayfly/internal/table/grid"
)

// Options say how to take a file that can be taken in several ways.
type Options struct {
	// Lines makes a row even of a file's only value, unless that is an array of objects.
	Lines bool
	// Orient is for an object of objects: "columns" or "index", as in pandas. If it is empty, it is guessed.
	Orient string
	// Choose picks among the arrays of rows that are inside an object, by their paths. It is told which is the longest.
	Choose func(paths []string, longest int) (int, error)
}

// A Table is the rows that were found.
type Table struct {
	grid.Grid
	Rows  int
	Names []string // of each of the grid's columns
	Lines bool     // the file has a value for each row

	// Positional is true if the rows were arrays and the file has no names for their items.
	Positional bool
	// Orient is how an object of objects was taken.
	Orient string
	// Nested are the columns in which arrays, or objects that lie too deep, are kept as their JSON text.
	Nested map[int]bool
	// Repeated is a key that some object has twice, if there is one. Its last value is the one kept.
	Repeated string
}

// Looks reports whether the start of a file is more likely JSON than CSV.
func Looks(head []byte) bool {
	head = bytes.TrimLeft(head, whitespace)
	inner := bytes.TrimLeft(head, "["+whitespace)
	if rest, isObject := bytes.CutPrefix(inner, []byte("{")); isObject {
		// This holds for broken JSON too, which had better get an error than be read as CSV.
		rest = bytes.TrimLeft(rest, whitespace)
		return len(rest) == 0 || bytes.ContainsAny(rest[:1], `"'}`)
	}
	if !bytes.HasPrefix(head, []byte("[")) {
		return false
	}
	decoder := newDecoder(replaceNonNumbers(head, nil))
	for {
		if _, err := decoder.ReadToken(); err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

const whitespace = " \t\r\n"

// newDecoder reads the text where it is. A half of a surrogate pair, as in a text that was cut short, becomes U+FFFD.
func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Read takes UTF-8 with no byte order mark.
func Read(text []byte, options Options, spend grid.Spend) (*Table, error) {
	if !utf8.Valid(text) {
		return nil, errors.New(`it is not UTF-8, as JSON must be: name its encoding, as in encoding="windows-1252"`)
	}
	if hasNonNumbers(text) {
		size := len(text) + bytes.Count(text, []byte("NaN"))
		if err := spend(int64(size)); err != nil {
			return nil, err
		}
		text = replaceNonNumbers(text, make([]byte, 0, size))
	}
	values, err := countValues(text, spend)
	if err != nil {
		return nil, err
	}

	b := &builder{Table: &Table{Nested: map[int]bool{}}, options: options, root: newField("")}
	b.Spend = spend
	text = bytes.TrimLeft(text, whitespace)
	b.Lines = values > 1 || options.Lines && !holds(text, "{")
	if b.Lines {
		err = b.addRows(newDecoder(text))
	} else {
		err = b.addDocument(text)
	}
	b.finish()
	return b.Table, err
}

// countValues checks all of the text, so that what follows need expect no error from the decoder.
func countValues(text []byte, spend grid.Spend) (int, error) {
	const tokensPerCheck = 4096
	decoder := newDecoder(text)
	values := 0
	for tokens := 0; ; tokens++ {
		if tokens%tokensPerCheck == 0 {
			if err := spend(0); err != nil {
				return 0, err
			}
		}
		_, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			return 0, syntaxError(text, err)
		}
		if decoder.StackDepth() == 0 {
			values++
		}
	}
}

func syntaxError(text []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	before := text[:min(int(syntax.ByteOffset), len(text))]
	if errors.Is(err, io.ErrUnexpectedEOF) {
		before = bytes.TrimRight(before, whitespace)
	}
	line := bytes.Count(before, []byte("\n")) + 1
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	column := utf8.RuneCount(before[lineStart:]) + 1

	// A line that lacks its end is found out only at the start of the next.
	startsLine := line > 1 && column == 1 && len(before) < len(text) && text[len(before)] == '{'
	if startsLine {
		return fmt.Errorf("it is not valid JSON: line %d is not complete", line-1)
	}
	return fmt.Errorf("it is not valid JSON: line %d, column %d: %.100s", line, column, syntax.Err.Error())
}

// nonNumbers are what Python's json module writes for the floats that JSON lacks, and JSON that means the same.
var nonNumbers = []struct{ word, replacement string }{
	{word: "NaN", replacement: "null"},
	{word: "Infinity", replacement: "1e999999"},
}

func hasNonNumbers(text []byte) bool {
	return bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity"))
}

// replaceNonNumbers appends the text to out, with those words replaced wherever they are outside a string.
func replaceNonNumbers(text, out []byte) []byte {
	inString := false
	copied := 0
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '"':
			inString = !inString
		case text[i] == '\\':
			i++
		case !inString && (text[i] == 'N' || text[i] == 'I'):
			for _, n := range nonNumbers {
				if bytes.HasPrefix(text[i:], []byte(n.word)) {
					out = append(append(out, text[copied:i]...), n.replacement...)
					copied = i + len(n.word)
				}
			}
		}
	}
	return append(out, text[copied:]...)
}

// finish drops each column that stands only for the nulls in place of an object, whose keys have their own columns.
func (b *builder) finish() {
	columns := slices.Grow(b.Columns, len(b.fields))[:len(b.fields)]
	nested := b.Nested
	b.Columns = nil
	b.Nested = map[int]bool{}
	for i, f := range b.fields {
		if len(columns[i]) == 0 && len(f.children) > 0 {
			continue
		}
		b.Nested[len(b.Columns)] = nested[i]
		b.Columns = append(b.Columns, columns[i])
		b.Names = append(b.Names, f.path)
	}
}
