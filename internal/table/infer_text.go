package table

import "strings"

// keepAsText takes out the missing values. If the column looks like more than text, it says why it is not.
func (d *draft) keepAsText() {
	if d.wanted == "" && len(d.notes) == 0 && d.trust() == inferAny {
		d.explainText()
	}
	if d.wanted == Text || len(d.notes) > 0 {
		d.spelling.numberLike = true
	}
	keepNA := d.wanted == Text || d.looksLikeCodes()

	// The dictionary is compacted in place. What is kept never overtakes what is still to be read.
	kept := Dictionary{Offsets: firstN(d.Offsets, 1), Bytes: d.Bytes[:0]}
	newCodes := make([]int32, d.Len())
	var start uint32
	for code := range newCodes {
		end := d.Offsets[code+1]
		entry := d.Bytes[start:end]
		start = end
		if d.meansMissingAsText(entry, keepNA) {
			newCodes[code] = missingCode
			d.spelling.missingWords = append(d.spelling.missingWords, string(entry))
			continue
		}
		newCodes[code] = int32(kept.Len())
		kept.Bytes = append(kept.Bytes, entry...)
		kept.Offsets = append(kept.Offsets, uint32(len(kept.Bytes)))
	}
	d.renumber(newCodes)
	d.Dictionary = kept
}

// meansMissingAsText reports whether an entry is no value in a column of text. "NA" may be Namibia or North America,
// so it gets a note either way.
func (d *draft) meansMissingAsText(entry []byte, keepNA bool) bool {
	const longestWord = len("NULL")
	switch {
	case d.options.Missing != nil:
		return d.missingWords[string(entry)]
	case d.spelling.trust != inferAny: // The file has its own way to say that a value is missing.
		return false
	case len(entry) > longestWord, d.wanted == Text:
		return len(entry) == 0
	case string(entry) != "NA":
		return isMissingAmongText(string(entry))
	case keepNA:
		d.note(`has "NA" among other codes, and it was kept as one: missing=["", "NA"] makes it missing`)
		return false
	default:
		d.note(`has "NA", read as missing: missing=[""] keeps it`)
		return true
	}
}

// looksLikeCodes is true if four values in five are short words in capitals, as countries and regions are.
func (d *draft) looksLikeCodes() bool {
	const sampleSize = 500
	var codes, all int
	for _, text := range d.values() {
		if len(text) >= 2 && len(text) <= 5 && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
			codes++
		}
		all++
		if all == sampleSize {
			break
		}
	}
	return all > 0 && codes*5 >= all*4
}

// A census counts what the values of a column of text would be on their own.
type census struct {
	all     int
	numbers int
	dates   int
	unit    string // of the first number

	// Each of these is the first entry of its kind, or missingCode.
	firstNumber    int32
	firstOtherUnit int32 // its unit is not that of the first number
	firstCodeLike  int32 // it is a number only if it is declared one
	firstOdd       int32 // it is neither a number nor a date
}

func (d *draft) takeCensus() census {
	const enoughWords = 20
	c := census{
		firstNumber:    missingCode,
		firstOtherUnit: missingCode,
		firstCodeLike:  missingCode,
		firstOdd:       missingCode,
	}
	for code, text := range d.values() {
		c.add(code, text)
		words := c.all - c.numbers - c.dates
		if words > enoughWords && words*2 > c.all {
			break
		}
	}
	return c
}

func (c *census) add(code int32, text string) {
	c.all++
	a, ok := parseAmount(text, '.', guessed)
	if !ok {
		a, ok = parseAmount(text, ',', guessed)
	}
	if ok && !a.doubtfulSign {
		c.addNumber(code, a.unit)
		return
	}
	if _, isDate := parseDate(text); isDate {
		c.dates++
		return
	}
	if a, ok := parseAmount(text, '.', declared); ok {
		c.addNumber(code, a.unit)
		keepFirst(&c.firstCodeLike, code)
		return
	}
	keepFirst(&c.firstOdd, code)
}

func (c *census) addNumber(code int32, unit string) {
	c.numbers++
	if c.firstNumber == missingCode {
		c.firstNumber = code
		c.unit = unit
	}
	if unit != c.unit {
		keepFirst(&c.firstOtherUnit, code)
	}
}

func keepFirst(first *int32, code int32) {
	if *first == missingCode {
		*first = code
	}
}

// explainText adds a note if most of the values would have been numbers or dates.
func (d *draft) explainText() {
	c := d.takeCensus()
	d.spelling.numberLike = c.numbers > 0
	hasOdd := c.firstOdd != missingCode
	switch {
	case hasOdd && !d.readsAmounts() && c.numbers+c.dates > 0 && isSpreadsheetError(valueText(d.Entry(c.firstOdd))):
		d.note("stays text because of %s in row %d: %s reads a spreadsheet's errors as missing, as SQL does",
			d.quoteEntry(c.firstOdd), d.firstRow(c.firstOdd), amountsOption)
	case hasOdd && max(c.numbers, c.dates)*3 >= c.all*2:
		d.note("stays text because of %s in row %d: missing=[...] makes such a value missing",
			d.quoteEntry(c.firstOdd), d.firstRow(c.firstOdd))
	case hasOdd, c.dates > 0, c.all == 0:
		// It is ordinary text.
	case c.firstOtherUnit != missingCode:
		d.note("stays text: its numbers do not all have one unit, as %s and %s in row %d show",
			d.quoteEntry(c.firstNumber), d.quoteEntry(c.firstOtherUnit), d.firstRow(c.firstOtherUnit))
	case c.firstCodeLike != missingCode:
		d.note(`stays text: %s in row %d would not survive as a number; types={name: "float"} reads it as one`,
			d.quoteEntry(c.firstCodeLike), d.firstRow(c.firstCodeLike))
	default:
		d.note("stays text: its numbers do not all have one decimal mark, or have too many digits to mix; " +
			`decimal=... or types={name: "float"} may settle it`)
	}
}
