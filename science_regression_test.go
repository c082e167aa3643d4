//go:build science

package mayfly_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/mayfly-sandbox/mayfly"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/testenv"
)

func TestScienceRegressionWithoutDocker(t *testing.T) {
	routeCasesIn(t, testenv.Runtime(), "regression_alone.py", testenv.NoDocker)
}

func TestScienceUnseededSimulationsDiffer(t *testing.T) {
	const setup = `import statsmodels.api as sm
flow = sm.datasets.nile.load().data["volume"]
`
	checkDrawsDiffer(t, setup,
		"sm.tsa.arma_generate_sample([1, -0.5], [1], 3)",
		"sm.tsa.ARIMA(flow, order=(1, 0, 0)).simulate([900, 0.5, 1], 3)",
		"sm.tsa.ETSModel(flow).smooth([0.5, 1000]).simulate(3)",
		"sm.OLS(flow, flow**0).get_distribution([900], 1).rvs()",
	)
}

// Natively, importing statsmodels imports none of its models.
func TestScienceStatsmodelsIsInTheSnapshot(t *testing.T) {
	const code = `import sys
before = "statsmodels" in sys.modules
import statsmodels
before, "statsmodels.tsa.arima.model" in sys.modules`
	result := run(t, startWithScience(t, testenv.NoDocker), mayfly.Request{Code: code}, mayfly.StatusSuccess)
	if want := "(False, True)"; result.Value.Text != want {
		t.Errorf("got %s, want %s", result.Value.Text, want)
	}
}

func TestScienceDownloadingRDataFailsClearly(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the code reached the server")
	}))
	defer server.Close()

	// get_rdataset has no argument for its address.
	const code = `from statsmodels.datasets import utils
urlopen = utils.urlopen
utils.urlopen = lambda url, timeout: urlopen(%q, timeout=timeout)
utils.get_rdataset("mtcars")`
	request := mayfly.Request{Code: fmt.Sprintf(code, server.URL)}
	result := run(t, startWithScience(t, testenv.NoDocker), request, mayfly.StatusFailed)
	contains(t, result.Error.Message, "the sandbox has no network: pass the data in as a file")
}
