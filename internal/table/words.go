package table

import "strings"

// isMissingAmongText is true of a word that means no value even in a column of other words.
func isMissingAmongText(text string) bool {
	switch text {
	case "", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "NaN", "nan", `\N`:
		return true
	}
	return false
}

// isMissingWord is true of a word that means no value among numbers or dates.
func isMissingWord(text string) bool {
	switch text {
	case "NA", "na", "N.A.", "n.a.", "None", "none", "Null", "nil", "NAN", "-nan", "NaT", "#NULL!",
		"-", "--", "\u2013", "\u2014", "?", ".", "..":
		return true
	}
	return isMissingAmongText(text)
}

// isSpreadsheetError is true of what a spreadsheet saves in place of a formula that failed. These are the words of
// Excel in English, German, French and Spanish, of Google Sheets and of LibreOffice.
func isSpreadsheetError(text string) bool {
	switch text {
	case "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!", "#ERROR!",
		"#WERT!", "#BEZUG!", "#ZAHL!", "#NV",
		"#VALEUR!", "#NOM?", "#NOMBRE!",
		"#¡DIV/0!", "#¡VALOR!", "#¡REF!", "#¿NOMBRE?", "#¡NUM!", "#N/D":
		return true
	}
	return len(text) == len("Err:502") && strings.HasPrefix(text, "Err:5")
}

var booleanWords = map[string]bool{
	"true": true, "yes": true, "t": true, "y": true, "wahr": true, "vrai": true, "verdadero": true,
	"false": false, "no": false, "f": false, "n": false, "falsch": false, "faux": false, "falso": false,
}

// parseBoolean takes 0 and 1 only in a column that is declared to be boolean.
func parseBoolean(text string, c certainty) (value, ok bool) {
	const longestWord = len("verdadero")
	if c == declared && (text == "0" || text == "1") {
		return text == "1", true
	}
	if len(text) > longestWord {
		return false, false
	}
	value, ok = booleanWords[strings.ToLower(text)]
	return value, ok
}

// unitMarks are what may stand around a number.
const unitMarks = "$€£¥% "

// guessKind is a rough guess at one cell, for finding the dialect and the header. Float stands for any number, and
// Date for any date or time.
func guessKind(cell string) Type {
	const longestAbbreviation = len("yes") // Words so short are as likely to be names.
	if _, ok := parseBoolean(cell, guessed); ok && len(cell) > longestAbbreviation {
		return Boolean
	}
	bare := strings.Trim(cell, unitMarks)
	if isNumber(bare, '.', declared) || isNumber(bare, ',', declared) {
		return Float
	}
	if _, ok := parseDate(cell); ok {
		return Date
	}
	if _, ok := parseTimeOfDay(cell); ok {
		return Date
	}
	return Text
}
