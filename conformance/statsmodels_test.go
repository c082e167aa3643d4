//go:build conformance && data && science

package conformance

import "testing"

// These leave out the tests that download data, which are in datasets and test_dist_dependant_measures.py.
var statsmodelsSuites = []suite{
	{"tsa/innovations/tests", "tsa/stl/tests", "tsa/regime_switching/tests", "tsa/holtwinters/tests"},
	{"regression/tests", "robust/tests"},
	{"discrete/tests"},
	{"tsa/statespace/tests/test_[cik]*.py", "tsa/statespace/tests/test_ex*.py"},
	{"tsa/statespace/tests/test_[fmnopr]*.py", "tsa/statespace/tests/test_[tuw]*.py"},
	{"tsa/statespace/tests/test_s*.py"},
	{"tsa/statespace/tests/test_[dv]*.py"},
	{"tsa/tests"},
	{"tsa/arima/tests", "tsa/arima/estimators/tests", "tsa/base/tests", "tsa/filters/tests", "tsa/interp/tests"},
	{"tsa/vector_ar/tests", "tsa/forecasting/tests", "tsa/ardl/tests"},
	{"formula/tests", "nonparametric/tests", "iolib/tests"},
	{"genmod/tests", "genmod/families/tests"},
	{"stats/tests/test_[^d]*.py", "stats/tests/test_de*.py", "stats/tests/test_diag*.py"},
}

func TestScienceStatsmodels(t *testing.T) { runSuites(t, "statsmodels", statsmodelsSuites) }

func TestScienceBigRegressions(t *testing.T) {
	scienceComparison.run(t, "regressions", cellsOf("testdata/big_regressions.py"))
}
