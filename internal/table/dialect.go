package table

import (
	"bytes"
	"regexp"
	"strings"
)

const usualDelimiters = ",;\t|"

var (
	// excelHint matches a first line such as "sep=;", by which a file tells Excel its delimiter.
	excelHint = regexp.MustCompile(`^"?[Ss][Ee][Pp]=([^\r\n])"?[,;\t]*(\r\n|\r|\n|$)`)
	// singleQuotedCell matches a whole cell in single quotes.
	singleQuotedCell = regexp.MustCompile(`(?m)(^|[,;\t|]) ?'[^'\r\n]*' ?([,;\t|\r]|$)`)
)

// guessSyntax reads the head in each way that the options leave open, and returns the one that fits best.
func (r *reader) guessSyntax(h head) *syntax {
	var hinted []byte
	if hint := excelHint.FindSubmatch(h.text); hint != nil && len(hint[1]) == 1 {
		hinted = hint[1]
		h.text = h.text[len(hint[0]):]
	}

	var best *syntax
	bestScore := -1.0
	for _, candidate := range r.options.candidateSyntaxes(h.text, hinted) {
		rows := r.sample(h, candidate)
		score := fit(rows, candidate.delimiter)
		switch {
		case candidate.delimiter == ',' && isOneColumnOfNumbers(rows):
			score = 0
		case best != nil && bytes.IndexByte(h.text, candidate.delimiter) < 0:
			score *= 0.95 // A delimiter that does not occur must not win a tie.
		}
		if score > bestScore {
			best = candidate
			bestScore = score
		}
	}
	return best
}

// candidateSyntaxes returns at least one syntax, and the most usual first.
func (o *Options) candidateSyntaxes(text, hinted []byte) []*syntax {
	quotes := []int{'"'}
	if bytes.IndexByte(text, '\'') >= 0 && singleQuotedCell.Match(firstN(text, headSize)) {
		quotes = append(quotes, '\'')
	}
	escapes := []int{noCharacter}
	if bytes.Contains(text, []byte(`\"`)) {
		escapes = append(escapes, '\\')
	}
	trim := o.Trim == nil || *o.Trim

	var candidates []*syntax
	for _, delimiter := range o.candidateDelimiters(text, hinted) {
		for _, quote := range optionOr(o.Quote, quotes) {
			for _, escape := range optionOr(o.Escape, escapes) {
				if escape == quote { // That is doubling, which the scanner always undoes.
					escape = noCharacter
				}
				candidates = append(candidates, newSyntax(delimiter, quote, escape, trim))
			}
		}
	}
	return candidates
}

func (o *Options) candidateDelimiters(text, hinted []byte) []byte {
	if o.Delimiter != "" {
		return []byte(o.Delimiter)
	}
	if hinted != nil {
		return hinted
	}
	var delimiters []byte
	for _, delimiter := range []byte(usualDelimiters) {
		// The comma is the default. The tab is always tried too, to see how the text fits as a single column.
		if delimiter == ',' || delimiter == '\t' || bytes.IndexByte(text, delimiter) >= 0 {
			delimiters = append(delimiters, delimiter)
		}
	}
	if mayBeSpaceSeparated(text) {
		delimiters = append(delimiters, ' ')
	}
	return delimiters
}

// optionOr returns the character that an option gives, or the guesses if it is not set.
func optionOr(option *string, guesses []int) []int {
	switch {
	case option == nil:
		return guesses
	case *option == "":
		return []int{noCharacter}
	default:
		return []int{int((*option)[0])}
	}
}

// mayBeSpaceSeparated is true if the first line has single spaces between three words or more, and no other delimiter.
func mayBeSpaceSeparated(text []byte) bool {
	firstLine, rest, _ := bytes.Cut(text, []byte("\n"))
	return len(rest) > 0 &&
		bytes.Count(firstLine, []byte(" ")) >= 2 &&
		!bytes.Contains(firstLine, []byte("  ")) &&
		!bytes.ContainsAny(firstLine, usualDelimiters)
}

// isOneColumnOfNumbers is true of one name above numbers that were split at their decimal commas.
func isOneColumnOfNumbers(rows []row) bool {
	if len(rows) < 2 || len(rows[0].cells) != 1 {
		return false
	}
	split := false
	for _, r := range rows[1:] {
		if r.quotedCells > 0 {
			return false
		}
		if !r.empty && !isNumber(strings.Join(r.cells, ","), ',', guessed) {
			return false
		}
		split = split || len(r.cells) > 1
	}
	return split
}

// delimiterWeights break near ties. The rarer a character is in ordinary text, the more it says when it fits.
var delimiterWeights = map[byte]float64{',': 1, ';': 1.02, '\t': 1.04, '|': 1.01, ' ': 0.5}

// fit scores a way of reading. It is best when the rows have one width and their cells look like whole values.
func fit(rows []row, delimiter byte) float64 {
	var filledRows, splitRows, cells, wholeCells float64
	for _, r := range rows {
		if r.empty {
			continue
		}
		filledRows++
		if len(r.cells) > 1 {
			splitRows++
		}
		for _, cell := range r.cells {
			cells++
			wholeCells += wholeness(cell, r.quotedCells > 0)
		}
		if r.strayQuote {
			wholeCells--
		}
	}

	width, share := usualWidth(rows)
	regularity := 0.55 * share * share // Anything can be read as one column, so that counts for less.
	if width > 1 {
		regularity = 0.7*share + 0.3*splitRows/filledRows
	}
	plausibility := 0.05 + max(wholeCells, 0)/max(cells, 1)
	return regularity * plausibility * delimiterWeights[delimiter]
}

// wholeness is 1 for a cell that looks like a value, and less for a piece of one or for several.
func wholeness(cell string, rowIsQuoted bool) float64 {
	switch {
	case cell == "", guessKind(cell) != Text:
		return 1
	case !rowIsQuoted && hasLeftoverQuote(cell), strings.Contains(cell, `\"`):
		return 0.1
	case hasLeftoverSingleQuote(cell):
		return 0.5
	case rowIsQuoted:
		return 0.9
	case strings.Contains(cell, "\t"):
		return 0.2
	case hasUnspaced(cell, ","), hasUnspaced(cell, ";"), strings.Contains(cell, "|"):
		return 0.4
	default:
		return 0.85
	}
}

// hasLeftoverQuote is true of a cell that starts or ends with a double quote, unless that stands for inches.
func hasLeftoverQuote(cell string) bool {
	if cell[0] == '"' {
		return true
	}
	last := len(cell) - 1
	return cell[last] == '"' && !isDigit(cell[last-1])
}

// hasLeftoverSingleQuote is true of a cell in single quotes, and of one whose only single quote is at an end.
func hasLeftoverSingleQuote(cell string) bool {
	opens := cell[0] == '\''
	closes := cell[len(cell)-1] == '\''
	return opens && closes || (opens || closes) && strings.Count(cell, "'") == 1
}

// hasUnspaced is true if a mark occurs with no space after it, as a delimiter does and punctuation does not.
func hasUnspaced(cell, mark string) bool {
	return strings.Count(cell, mark) > strings.Count(cell, mark+" ")
}

// recordDialect puts the syntax in the table's dialect.
func (r *reader) recordDialect(text []byte) {
	isOneColumn := r.options.Delimiter == "" && bytes.IndexByte(text, r.syntax.delimiter) < 0
	if isOneColumn && bytes.IndexByte(text, ',') < 0 {
		r.syntax = newSyntax(',', r.syntax.quote, r.syntax.escape, r.syntax.trim)
	}
	dialect := &r.table.Dialect
	dialect.Delimiter = characterText(int(r.syntax.delimiter))
	dialect.Quote = characterText(r.syntax.quote)
	dialect.Escape = characterText(r.syntax.escape)
	dialect.Newline = firstNewline(text)
	dialect.Decimal = "."
}

func characterText(character int) string {
	if character == noCharacter {
		return ""
	}
	return string(rune(character))
}

func firstNewline(text []byte) string {
	at := bytes.IndexAny(text, lineEnds)
	switch {
	case at < 0, text[at] == '\n':
		return "\n"
	case bytes.HasPrefix(text[at:], []byte("\r\n")):
		return "\r\n"
	default:
		return "\r"
	}
}
