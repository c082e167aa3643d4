package table

import (
	"bytes"
	"regexp"
	"strings"
)

const sampleRows = 200

// A row is a record from the start of a file.
type row struct {
	cells      []string
	start, end int // offsets in the text
	empty      bool
	stray      bool
	quoted     int
}

// sampleOf returns the first rows, besides so many that are to be skipped.
func sampleOf(head []byte, final bool, s *syntax, skip int) (rows []row) {
	scan := scanner{syntax: s, data: head, final: final}
	for start, filled := 0, 0; filled < sampleRows && scan.next(); start = scan.at {
		if skip > 0 {
			skip--
			continue
		}
		r := row{start: start, end: scan.at, empty: scan.empty(), stray: scan.stray, quoted: scan.quoted}
		if !r.empty {
			filled++
			for _, cell := range scan.cells {
				r.cells = append(r.cells, string(cell))
			}
		} else if len(rows) > 100*sampleRows {
			rows[len(rows)-1].end = r.end
			continue
		}
		rows = append(rows, r)
	}
	return rows
}

// usualWidth is the commonest, or of those the first.
func usualWidth(rows []row) (width int, share float64) {
	counts, total := map[int]int{}, 0
	for _, r := range rows {
		if !r.empty && !isComment(r) {
			counts[len(r.cells)]++
			total++
		}
	}
	for _, r := range rows {
		if n := len(r.cells); counts[n] > counts[width] || counts[n] == counts[width] && width <= 1 {
			width = max(n, min(width, 1))
		}
	}
	return max(width, 1), float64(counts[width]) / float64(max(total, 1))
}

func isComment(r row) bool { return len(r.cells) > 0 && strings.HasPrefix(r.cells[0], "# ") }

// fit scores a way of reading: rows of one width, whose cells look like whole values.
func fit(rows []row, s *syntax) float64 {
	width, share := usualWidth(rows)
	var cells, whole, wide, all float64
	for _, r := range rows {
		if r.empty {
			continue
		} else if all++; len(r.cells) > 1 {
			wide++
		}
		for _, cell := range r.cells {
			cells++
			whole += wholeness(cell, r.quoted > 0)
		}
		if r.stray {
			whole--
		}
	}
	if width == 1 {
		share = 0.55 * share * share // anything can be read as one column
	} else {
		share = 0.7*share + 0.3*wide/all
	}
	return share * (0.05 + max(whole, 0)/max(cells, 1)) * map[byte]float64{',': 1, ';': 1.02, '\t': 1.04, '|': 1.01, ' ': 0.5}[s.delimiter]
}

// wholeness is 1 for what looks like a value, and less for a piece of one or several.
func wholeness(cell string, quoted bool) float64 {
	if cell == "" || kindOf(cell) != Text {
		return 1
	}
	first, last := cell[0], cell[len(cell)-1]
	switch {
	case !quoted && (first == '"' || last == '"' && !isDigit(cell[max(len(cell)-2, 0)])), strings.Contains(cell, `\"`):
		return 0.1
	case first == '\'' && (last == '\'' || strings.Count(cell, "'") == 1), last == '\'' && strings.Count(cell, "'") == 1:
		return 0.5
	case quoted:
		return 0.9
	case strings.Contains(cell, "\t"):
		return 0.2
	case strings.Count(cell, ",") > strings.Count(cell, ", "), strings.Count(cell, ";") > strings.Count(cell, "; "), strings.Contains(cell, "|"):
		return 0.4
	}
	return 0.85
}

var excelHint = regexp.MustCompile(`^"?[Ss][Ee][Pp]=([^\r\n])"?[,;\t]*(\r\n|\r|\n|$)`)

// findSyntax tries each that the options leave open.
func findSyntax(head []byte, final bool, o *Options) (best *syntax) {
	delimiters, quotes, escapes := []byte(",;\t|"), []int{'"'}, []int{-1}
	if hint := excelHint.FindSubmatch(head); hint != nil && len(hint[1]) == 1 {
		delimiters, head = hint[1], head[len(hint[0]):]
	} else if isSpaced(head) {
		delimiters = append(delimiters, ' ')
	}
	if bytes.IndexByte(head, '\'') >= 0 && singleQuoted.Match(head[:min(len(head), headSize)]) {
		quotes = append(quotes, '\'')
	}
	if bytes.Contains(head, []byte(`\"`)) {
		escapes = append(escapes, '\\')
	}
	if o.Delimiter != "" {
		delimiters = []byte(o.Delimiter)
	}
	quotes, escapes = unless(o.Quote, quotes), unless(o.Escape, escapes)
	bestFit := -1.0
	for _, delimiter := range delimiters {
		if best != nil && bytes.IndexByte(head, delimiter) < 0 && delimiter != '\t' { // one column needs one try
			continue
		}
		for _, quote := range quotes {
			for _, escape := range escapes {
				if escape == quote {
					escape = -1
				}
				s := newSyntax(delimiter, quote, escape, o.Trim == nil || *o.Trim)
				rows := sampleOf(head, final, s, value(o.SkipRows))
				score := fit(rows, s)
				if delimiter == ',' && isOneColumnOfNumbers(rows) {
					score = 0
				} else if bytes.IndexByte(head, delimiter) < 0 && best != nil {
					score *= 0.95
				}
				if score > bestFit {
					best, bestFit = s, score
				}
			}
		}
	}
	return best
}

var singleQuoted = regexp.MustCompile(`(?m)(^|[,;\t|]) ?'[^'\r\n]*' ?([,;\t|\r]|$)`)

// isSpaced is true if the first line has spaces between three words or more, and no other delimiter.
func isSpaced(head []byte) bool {
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	return bytes.Count(first, []byte(" ")) >= 2 && !bytes.ContainsAny(first, ",;\t|") && !bytes.Contains(first, []byte("  ")) && len(rest) > 0
}

// isOneColumnOfNumbers is true of one name above numbers that have a decimal comma.
func isOneColumnOfNumbers(rows []row) bool {
	if len(rows) < 2 || len(rows[0].cells) != 1 {
		return false
	}
	split := false
	for _, r := range rows[1:] {
		if _, ok := parseNumber(strings.Join(r.cells, ","), ',', false); !ok && !r.empty || r.quoted > 0 {
			return false
		}
		split = split || len(r.cells) > 1
	}
	return split
}

func unless(option *string, guesses []int) []int {
	if option == nil {
		return guesses
	} else if *option == "" {
		return []int{-1}
	}
	return []int{int((*option)[0])}
}

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}
