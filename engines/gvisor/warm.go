package gvisor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A warm container has imported and used the image's libraries before it gets its job. The runner does that in
// mayfly._container.warming.

// These say what a container imports ahead. Without one it imports nothing.
const (
	preloadRunner = "runner" // no library, for the plain checkpoint
	preloadPandas = "pandas"
	preloadAll    = "all"
)

const (
	// warmUpTimeout is how long a warm-up may take, besides the container's start.
	warmUpTimeout = 2 * time.Minute

	// leastWarmMemory is the lowest limit for which a container is warm. gVisor's own memory grows with the
	// libraries too, by an amount that cannot be seen from inside, and that would matter under a lower limit.
	leastWarmMemory = 256 << 20
	// measuringMemory is the limit of a container whose warm-up has yet to be measured.
	measuringMemory = 1 << 30
)

// A footprint is the bytes that a warm-up holds and the kernel cannot reclaim. The job did not ask for the
// warm-up, so they are added to its container's limit.
type footprint int64

func (o order) preloading(preload string) order {
	o.preload = preload
	return o
}

// startMeasured starts a warm container to learn its footprint. Its limit is no job's, so it must be given none.
func (e *Engine) startMeasured(ctx context.Context) (*sandbox, error) {
	o := e.poolOrder().preloading(preloadAll)
	o.limits.Memory = measuringMemory
	s, err := e.start(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("warming up a container: %w", err)
	}
	s.footprint = s.growth
	return s, nil
}

var (
	// warmLibrary matches the libraries whose import takes longer than a restore adds to a start.
	warmLibrary = regexp.MustCompile(`\b(numpy|pandas|pyarrow|scipy|sklearn|joblib|statsmodels|patsy|` +
		`matplotlib|mpl_toolkits|pylab|seaborn|plotly|openpyxl|docx|pptx)\b`)

	// importSetting matches the variables and the file that those libraries read only as they are imported.
	importSetting = regexp.MustCompile(`\b(MPLBACKEND|MATPLOTLIBRC|matplotlibrc|PYTHONTZPATH|LOKY_PICKLER|` +
		`(JOBLIB|NPY|NUMPY|OPENPYXL|PANDAS|PATSY|PILLOW|PLOTLY|SCIPY|SKLEARN)_[A-Z]\w*)\b`)
)

// preloadFor says which checkpoint suits a job. The warm one takes longer to restore than the plain one.
func preloadFor(job engines.Job) string {
	if gainsFromWarmth(job) && !needsOwnImports(job) {
		return preloadAll
	}
	return preloadRunner
}

// gainsFromWarmth guesses whether a job uses the warm libraries. A wrong guess costs only time.
func gainsFromWarmth(job engines.Job) bool {
	_, inNotebook := job.Options["notebook"] // Its variables may need them, whatever its code says.
	return inNotebook || warmLibrary.MatchString(job.Code)
}

// needsOwnImports reports whether a job looks like configuring a library before importing it. In a warm container
// that would come too late.
func needsOwnImports(job engines.Job) bool {
	isSettings := func(input engines.Input) bool { return input.Name == "matplotlibrc" }
	return importSetting.MatchString(job.Code) || slices.ContainsFunc(job.Inputs, isSettings)
}
