package table

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// chooseSheet returns the position of the sheet that the option names, or else numbers from 0 as pandas does. A text
// is first tried as a name, and a number as a position.
func chooseSheet(option any, names []string) (int, error) {
	wanted, isText := option.(string)
	if number, isNumber := option.(float64); isNumber {
		wanted = formatFloat(number)
	}
	position, err := strconv.Atoi(wanted)
	isPosition := err == nil && position >= 0 && position < len(names)
	if isPosition && !isText {
		return position, nil
	}
	if exact := slices.Index(names, wanted); exact >= 0 {
		return exact, nil
	}

	plain := func(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }
	plainWanted := plain(wanted)
	isAlike := func(name string) bool { return strings.EqualFold(plain(name), plainWanted) }
	if alike := slices.IndexFunc(names, isAlike); alike >= 0 {
		return alike, nil
	}
	if isPosition {
		return position, nil
	}
	return 0, errorf("there is no sheet %s: there are %s", Quote(wanted), listOf(quoteAll(names)))
}

func quoteAll(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return quoted
}
