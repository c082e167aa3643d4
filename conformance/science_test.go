//go:build conformance && data && science

package conformance

import (
	"regexp"
	"strings"
	"testing"
)

var scienceComparison = comparison{
	firstLine:   "import scipy",
	hidden:      []string{},
	differences: "science_differences.txt",
}

var scienceLibrary = regexp.MustCompile(`\b(scipy|sklearn|statsmodels)\b`)

// isAboutScience is also true of the problems for numpy and pandas that the data runtime cannot run.
// One that downloads its data is left out.
func (p ds1000Problem) isAboutScience() bool {
	if strings.Contains(p.Context, "fetch_") {
		return false
	}
	if p.isAboutData() {
		return scienceLibrary.MatchString(p.Context + p.Solution)
	}
	return p.Metadata.Library == "Scipy" || p.Metadata.Library == "Sklearn"
}

func TestScienceDS1000(t *testing.T) {
	scienceComparison.run(t, "ds1000", ds1000Batches(t, ds1000Problem.isAboutScience))
}

func TestScienceDSEval(t *testing.T) {
	scienceComparison.run(t, "dseval", conversations(t))
}
