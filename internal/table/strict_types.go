package table

import (
	"bytes"
	"regexp"
	"slices"
)

// This file follows parsers.pyx in pandas 2.3.

// gatherNumbers leaves the column without a type if it has floats and an integer that is uncertain as one. It returns
// false if the column has to be read again, as text.
func (r strictReader) gatherNumbers(chunks []*chunk, column int, _ mode) bool {
	var float, uncertainAsFloat bool
	for _, chunk := range chunks {
		s := &chunk.segments[column]
		if s.failed {
			return false
		}
		float = float || s.float
		uncertainAsFloat = uncertainAsFloat || s.uncertainAsFloat
	}
	if !float || !uncertainAsFloat {
		r.joinNumbers(chunks, column, float)
	}
	return true
}

// gatherText leaves the column without a type unless it is all booleans, or pandas surely takes it for text.
func (r strictReader) gatherText(chunks []*chunk, column int) error {
	codes, dictionary, err := r.mergeDictionaries(chunks, column)
	if err != nil {
		return err
	}
	classes := make([]entryClass, dictionary.Len())
	for code := range classes {
		classes[code] = classify(withoutNUL(dictionary.Entry(int32(code))))
		if classes[code] == overflowing {
			return nil
		}
	}

	c := r.table.Columns[column]
	allBooleans := !slices.Contains(classes, unexamined) && !slices.Contains(codes, missingCode)
	switch {
	case allBooleans:
		if err := r.spend(8 * int64(len(codes))); err != nil {
			return err
		}
		c.Type = Boolean
		c.Numbers = make([]uint64, len(codes))
		for row, code := range codes {
			if classes[code] == trueWord {
				c.Numbers[row] = 1
			}
		}
	case r.everyBlockHasText(codes, dictionary, classes):
		c.Type = Text
		c.Codes = codes
		c.Dictionary = dictionary
	}
	return nil
}

// mergeDictionaries returns each row's code in one dictionary, whose entries end in a NUL so that the guest can split
// them with one call.
func (r strictReader) mergeDictionaries(chunks []*chunk, column int) ([]int32, Dictionary, error) {
	var merged interner
	var buffer []byte
	codeOf := func(entry []byte) int32 {
		if isMissingToPandas(entry) {
			return missingCode
		}
		buffer = append(buffer[:0], entry...)
		buffer = append(buffer, 0)
		return merged.intern(buffer)
	}
	codes, err := r.joinCodes(chunks, column, &merged, codeOf)
	return codes, merged.Dictionary, err
}

func withoutNUL(entry []byte) []byte { return entry[:len(entry)-1] }

// An entryClass is what an entry means for the type that pandas gives its column.
type entryClass byte

const (
	unexamined  entryClass = iota // it is one of the next two, which it takes a slow pattern to tell apart
	maybeNumber                   // pandas may take it for a number
	surelyText                    // it makes text of all the rows that are parsed with it
	trueWord
	falseWord
	overflowing // it sends pandas down its paths for integers that overflow
)

var (
	mayBeNumber = regexp.MustCompile(`^[\s\v]*[-+]?([\d.]*([eE][-+]?\d*)?|(?i:inf|infinity))[\s\v]*$`)
	mayOverflow = regexp.MustCompile(`^[\s\v]*[-+]?\d{19}`)
)

func classify(entry []byte) entryClass {
	const overflowingDigits = 19
	switch {
	case len(entry) >= overflowingDigits && entry[0] <= '9' && mayOverflow.Match(entry):
		return overflowing
	case len(entry) == len("true") && bytes.EqualFold(entry, []byte("true")):
		return trueWord
	case len(entry) == len("false") && bytes.EqualFold(entry, []byte("false")):
		return falseWord
	default:
		return unexamined
	}
}

// everyBlockHasText reports whether each block of rows from which pandas infers a type has a cell that can only be
// text. Otherwise pandas would mix numbers into the column.
func (r strictReader) everyBlockHasText(codes []int32, dictionary Dictionary, classes []entryClass) bool {
	isText := func(code int32) bool {
		if code == missingCode {
			return false
		}
		if classes[code] == unexamined && r.ctx.Err() == nil {
			classes[code] = surelyText
			if mayBeNumber.Match(withoutNUL(dictionary.Entry(code))) {
				classes[code] = maybeNumber
			}
		}
		return classes[code] == surelyText
	}
	for block := range slices.Chunk(codes, pandasBlockRows(len(r.table.Columns))) {
		if !slices.ContainsFunc(block, isText) {
			return false
		}
	}
	return true
}

// pandasBlockRows returns how many rows pandas infers a type from at a time.
func pandasBlockRows(width int) int {
	const cellsPerBlock = 1 << 20
	rows := 1
	for rows*2 < cellsPerBlock/width {
		rows *= 2
	}
	return rows
}
