package table

import (
	"slices"
	"strings"
)

// asText takes out the missing values, and says why a column that looks like more is not.
func (d *draft) asText() {
	if d.wanted == "" && len(d.notes) == 0 {
		d.explainText()
	}
	d.spelling.numberLike = d.spelling.numberLike || d.wanted == Text || len(d.notes) > 0
	codes, kept := make([]int32, d.Len()), Dictionary{Offsets: d.Offsets[:min(1, len(d.Offsets))], Bytes: d.Bytes[:0]}
	keepNA := d.wanted == Text || d.looksLikeCodes()
	start := uint32(0)
	for code := range codes { // in place: what is kept never overtakes what is read
		end := d.Offsets[code+1]
		entry := d.Bytes[start:end]
		if start, codes[code] = end, -1; d.isMissingText(entry, keepNA) {
			d.spelling.missing = append(d.spelling.missing, string(entry))
			continue
		}
		codes[code], kept.Bytes = int32(kept.Len()), append(kept.Bytes, entry...)
		kept.Offsets = append(kept.Offsets, uint32(len(kept.Bytes)))
	}
	d.renumber(codes)
	d.Dictionary = kept
}

func (d *draft) isMissingText(entry []byte, keepNA bool) bool {
	switch {
	case d.options.Missing != nil:
		return slices.Contains(*d.options.Missing, string(entry))
	case len(entry) > 4, d.wanted == Text:
		return len(entry) == 0
	case string(entry) != "NA":
		return surelyMissing[string(entry)]
	case keepNA:
		d.note(`has "NA" among other codes, and it was kept as one: missing=["", "NA"] makes it missing`)
	default:
		d.note(`has "NA", read as missing: missing=[""] keeps it`)
	}
	return !keepNA
}

// looksLikeCodes is true of short words in capitals, such as countries and regions.
func (d *draft) looksLikeCodes() bool {
	codes, all := 0, 0
	for _, text := range d.values() {
		if all++; len(text) >= 2 && len(text) <= 5 && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
			codes++
		}
		if all == 500 {
			break
		}
	}
	return all > 0 && codes*5 >= all*4
}

// explainText counts how many values would have been numbers or dates.
func (d *draft) explainText() {
	const marks = "$€£¥% "
	var numbers, dates, marked, all int
	odd, lengthy := int32(-1), int32(-1)
	for code, text := range d.values() {
		_, point := parseNumber(text, '.', false)
		_, comma := parseNumber(text, ',', false)
		_, told := parseNumber(text, '.', true)
		_, date := parseMoment(text)
		switch all++; {
		case point || comma:
			numbers++
		case date:
			dates++
		case told:
			if numbers++; lengthy < 0 {
				lengthy = code
			}
		default:
			if strings.Trim(text, marks) != text && kindOf(text) == Float {
				marked++
			}
			if odd < 0 {
				odd = code
			}
		}
		if others := all - numbers - dates - marked; others > 20 && others*2 > all || marked > 1000 {
			break
		}
	}
	d.spelling.numberLike = numbers > 0
	switch {
	case all == 0:
	case marked*2 > all:
		d.note("stays text: its numbers have a unit, as in %s; take that off before you add them up", Quote(string(d.Entry(odd))))
	case odd >= 0 && max(numbers, dates)*3 >= all*2:
		d.note("stays text because of %s in row %d: missing=[...] makes such a value missing", Quote(string(d.Entry(odd))), d.firstRow(odd))
	case odd >= 0, dates > 0:
	case lengthy >= 0:
		d.note(`stays text: %s in row %d would not survive as a number; types={name: "float"} reads it as one`, Quote(string(d.Entry(lengthy))), d.firstRow(lengthy))
	default:
		d.note(`stays text: its numbers do not all have one decimal mark, or have too many digits to mix; decimal=... or types={name: "float"} may settle it`)
	}
}
