//go:build conformance && data && science

package conformance

import "testing"

var scipySuites = []suite{
	{"stats/tests/test_stats.py", "stats/tests/test_rank.py"},
	{"stats/tests/test_morestats.py", "stats/tests/test_hypotests.py", "stats/tests/test_k*.py"},
	{"stats/tests/test_distributions.py", "stats/tests/test_discrete_*.py"},
	{"stats/tests/test_qmc.py", "stats/tests/test_sampling.py", "stats/tests/test_multivariate.py"},
	{"stats/tests/test_c*.py"},
	{"stats/tests/test_[abefnotv]*.py", "stats/tests/test_device_dtype.py"},
	{
		"stats/tests/test_m[ags]*.py", "stats/tests/test_multicomp.py", "stats/tests/test_quantile.py",
		"stats/tests/test_re*.py", "stats/tests/test_s[eu]*.py",
	},
	{"linalg/tests/test_[bfl]*.py"},
	{"linalg/tests/test_[cdeimps]*.py"},
	{"special/tests/test_*.py"},
	{"optimize/tests/test_[a-z]*.py", "optimize/_trustregion_constr/tests"},
	{"optimize/tests/test__*.py"},
	{"integrate/tests", "integrate/_ivp/tests", "differentiate/tests"},
	{"interpolate/tests"},
	{"signal/tests"},
	{"sparse/tests"},
	{
		"sparse/csgraph/tests", "sparse/linalg/tests", "sparse/linalg/_[dei]*/tests",
		"sparse/linalg/_eigen/*/tests",
	},
	{"spatial/tests", "spatial/transform/tests"},
	{"fft/tests", "fft/_duccfft/tests", "fftpack/tests"},
	{"cluster/*/tests", "constants/tests", "io/tests", "io/*/tests"},
	{"ndimage/tests"},
}

func TestScienceScipy(t *testing.T) { runSuites(t, "scipy", scipySuites) }

func TestScienceBigInputs(t *testing.T) {
	scienceComparison.run(t, "big", cellsOf("testdata/big_scipy.py"))
}
