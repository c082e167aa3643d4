package pipeline

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline/targets"
)

// unavailableType is the type of the error that goes with [Unavailable].
const unavailableType = "Unavailable"

// substitutes say what the first target has in place of a module, "threads" or "processes".
var substitutes = map[string]string{
	"numpy":       "math, statistics and lists",
	"pandas":      "mayfly.read_table(name) and mayfly.sql(query), for CSV, .xlsx, Parquet and JSON files",
	"scipy":       "math and statistics",
	"sklearn":     "statistics.linear_regression",
	"statsmodels": "statistics.linear_regression",
	"matplotlib":  "a printed table, or SVG written as text",
	"seaborn":     "a printed table, or SVG written as text",
	"threads":     "a plain loop, or asyncio",
	"processes":   "a plain loop, and os, shutil and pathlib for files",
}

// unmetMessage tells the code's author what cannot be had, why not, and what to write instead.
func (p *Pipeline) unmetMessage(ctx context.Context, need, wanted string, cause error) string {
	inProcess := p.Targets.OfEngine(p.Targets[0].Engine)
	message := fmt.Sprintf("%s, but %v. Without it there is %s.", need, cause, describeModules(ctx, inProcess))
	if substitute, ok := substitutes[wanted]; ok {
		message += " In place of " + wanted + ", use " + substitute + "."
	}
	if hint := p.Targets.Hint(wanted); hint != "" {
		message += " " + hint
	}
	return message
}

// describeModules says what can be imported on those of the targets that are available.
func describeModules(ctx context.Context, list targets.List) string {
	var packages []string
	for _, info := range list.Engines(ctx) {
		packages = targets.Union(packages, info.Packages)
	}
	return describePackages(packages)
}

func describePackages(packages []string) string {
	if len(packages) == 0 {
		return "the standard library"
	}
	return "the standard library, and " + strings.Join(packages, ", ")
}

var noModuleNamed = regexp.MustCompile(`^No module named '(\w+)'$`)

// advise takes the error of code that failed, and says more if it comes of something not being there.
func (p *Pipeline) advise(ctx context.Context, pl plan, failure Error) (engines.Status, Error) {
	wantsInstall := asksToInstall(failure)
	unmet := p.failedForUnmetNeed(pl, failure)
	if wantsInstall {
		failure.Message = withoutPandasAdvice(failure.Message)
		failure.Traceback = withoutPandasAdvice(failure.Traceback)
	}
	if unmet {
		failure.Type = unavailableType
		failure.Message = p.unmetMessage(ctx, "the code needs "+pl.unmet.Name, pl.unmet.Name, pl.unmetCause)
		return Unavailable, failure
	}
	if wantsInstall || failure.Type == "ModuleNotFoundError" && noModuleNamed.MatchString(failure.Message) {
		allowed := p.Targets
		if pl.pinned {
			allowed = allowed.OfEngine(pl.engine())
		}
		failure.Message = strings.TrimRight(failure.Message, ". \n")
		failure.Message += ". Nothing can be installed. There is " + describeModules(ctx, allowed) + "."
	}
	return engines.Failed, failure
}

func (p *Pipeline) failedForUnmetNeed(pl plan, failure Error) bool {
	if pl.unmet == nil || pl.unmetCause == nil {
		return false
	}
	switch wanted := pl.unmet.Name; wanted {
	case "threads":
		return strings.Contains(failure.Message, "can't start new thread")
	case "processes":
		return failure.Line == pl.unmet.Line
	default:
		isImportError := failure.Type == "ModuleNotFoundError" || failure.Type == "ImportError"
		return isImportError && p.Targets.Expects(wanted) && strings.Contains(failure.Message+failure.Traceback, wanted)
	}
}
