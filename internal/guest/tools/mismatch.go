package tools

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const listedMismatches = 5

var english = message.NewPrinter(language.English)

// describeMismatch lists the first few places at which a value differs from its schema.
func describeMismatch(mismatch *jsonschema.ValidationError) string {
	found := reasons(mismatch)
	slices.Sort(found) // the library finds them in a map's order
	return strings.Join(found, "; ")
}

func reasons(mismatch *jsonschema.ValidationError) []string {
	if len(mismatch.Causes) == 0 {
		reason := mismatch.ErrorKind.LocalizedString(english)
		return []string{fmt.Sprintf("%s%.300s", place(mismatch.InstanceLocation), reason)}
	}
	var found []string
	for _, cause := range mismatch.Causes {
		if len(found) >= listedMismatches {
			break
		}
		found = append(found, reasons(cause)...)
	}
	found = slices.Compact(found[:min(len(found), listedMismatches)])

	switch mismatch.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return []string{fmt.Sprintf("%.1000s", strings.Join(found, ", or "))}
	}
	return found
}

// place spells a path as Python would, such as `rows[2]["price"]: `.
func place(path []string) string {
	if len(path) == 0 {
		return ""
	}
	text := fmt.Sprintf("%.100s", path[0])
	for _, step := range path[1:] {
		if _, err := strconv.Atoi(step); err == nil {
			text += "[" + step + "]"
		} else {
			text += fmt.Sprintf("[%.100q]", step)
		}
	}
	return text + ": "
}
