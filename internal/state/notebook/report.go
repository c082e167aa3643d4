package notebook

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// maxReportItems bounds the elements of a report's lists and the members of its objects, all together. Two bytes of
// JSON can decode to a hundred in memory, so a limit on bytes alone is not enough. An honest variable takes about ten
// items, and a notebook has at most maxVariables.
const maxReportItems = 120_000

var (
	errMalformedReport = errors.New("the report is malformed")
	errCrowdedReport   = fmt.Errorf("the step has too many variables to be kept: a notebook holds %d", maxVariables)
)

// A Report is what the guest says has changed. Nothing in it can be trusted.
type Report struct {
	Variables map[string]Variable // imports, definitions, and what it could not save
	Groups    []ReportedGroup
	Gone      []string          // the variables that the code deleted
	Failed    map[string]string // why each variable could not be restored
	Settings  map[string]string // the JSON of each that has changed

	Removed []string // the files that the code deleted
	Folders []string // all the empty folders; nil from a runner that does not look for them

	// Lost has the reason for all else that later steps will not find, such as a file in /tmp.
	Lost map[string]string
}

// A ReportedGroup is the data of variables that share objects, as the guest describes it.
type ReportedGroup struct {
	Types  map[string]string // of the variables that it has the values of, by name
	States []string          // the definitions that it has the defaults and attributes of
	Data   string
	Parts  []string
	Needs  []string
	Uses   []string
}

// DecodeReport reads a guest's report. Its time and memory are in proportion to the text, by a small factor.
func DecodeReport(text []byte) (Report, error) {
	// Each invalid byte would decode to three.
	if !utf8.Valid(text) {
		return Report{}, errMalformedReport
	}
	if countItems(text) > maxReportItems {
		return Report{}, errCrowdedReport
	}
	var report Report
	if json.Unmarshal(text, &report) != nil {
		return Report{}, errMalformedReport
	}
	return report, nil
}

// countItems returns at least the number of elements and members in a JSON text. Each follows a bracket or a comma.
func countItems(text []byte) int {
	count := 0
	inString := false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			inString = !inString
		case '[', '{', ',':
			if !inString {
				count++
			}
		}
	}
	return count
}
