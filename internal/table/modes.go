package table

import "slices"

// A mode is what a pass over the file does with a column.
type mode byte

const (
	asText     mode = iota // keep its text, in a dictionary
	asNumbers              // parse plain numbers, and give up at anything else
	asIntegers             // the same, and give up at a decimal point too
	done                   // skip it: an earlier pass has read it
)

func allDone(modes []mode) bool {
	return !slices.ContainsFunc(modes, func(m mode) bool { return m != done })
}

// bytesPerRow is what a row costs.
func bytesPerRow(modes []mode) int64 {
	const (
		codeBytes   = 4
		numberBytes = 8 + 1 // with a flag for a missing value
	)
	var bytes int64
	for _, m := range modes {
		switch m {
		case asText:
			bytes += codeBytes
		case asNumbers, asIntegers:
			bytes += numberBytes
		}
	}
	return bytes
}

// guessModes chooses, from the sample, how the first pass reads each column.
func (r *reader) guessModes() []mode {
	commaMayBeDecimal := r.syntax.delimiter == ';' || hasDecimalComma(r.layout.sample)
	modes := make([]mode, r.layout.width)
	for i := range modes {
		modes[i] = r.guessMode(i, commaMayBeDecimal)
	}
	return modes
}

func (r *reader) guessMode(column int, commaMayBeDecimal bool) mode {
	options := r.options
	if options.typeOf(r.table.Columns[column].Name) != "" || options.Missing != nil {
		return asText
	}

	var trial segment
	for _, sampled := range r.layout.sample {
		if column < len(sampled.cells) {
			trial.addNumber([]byte(sampled.cells[column]))
		}
	}
	switch {
	case trial.failed, options.Decimal == "," && trial.float:
		return asText
	case options.Decimal == ",":
		return asIntegers
	case options.Decimal == "" && commaMayBeDecimal && !trial.decimalPoint:
		// Here 1.234 may be more than a thousand, and only the inference from a dictionary can decide that.
		return asIntegers
	default:
		return asNumbers
	}
}

// hasDecimalComma reports whether some cell is a number only if its comma is a decimal mark.
func hasDecimalComma(rows []row) bool {
	for _, r := range rows {
		for _, cell := range r.cells {
			if isNumber(cell, ',', guessed) && !isNumber(cell, '.', guessed) {
				return true
			}
		}
	}
	return false
}
