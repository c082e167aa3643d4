package mayfly

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
)

var substitutes = map[string]string{
	"numpy": "math, statistics and lists", "pandas": "mayfly.read_csv(name) and mayfly.sql(query), in which each CSV file is a table", "scipy": "math and statistics",
	"sklearn": "statistics.linear_regression", "statsmodels": "statistics.linear_regression",
	"matplotlib": "a printed table, or SVG written as text", "seaborn": "a printed table, or SVG written as text",
	"threads": "a plain loop, or asyncio", "processes": "a plain loop, and os, shutil and pathlib for files",
}

// instead says what wasm has in place of a module, "threads" or "processes".
func (s *Sandbox) instead(wanted string) string {
	advice := "Without it there is " + modulesOf(s.numeric.widen(s.offer)) + "."
	if substitute, ok := substitutes[wanted]; ok {
		advice += " In place of " + wanted + ", use " + substitute + "."
	}
	if slices.Contains(dataModules, wanted) {
		advice += ` After "mayfly setup --data", numpy and pandas need no Docker.`
	}
	return advice
}

func modulesOf(offers ...engines.Info) string {
	var packages []string
	for _, offer := range offers {
		packages = append(packages, offer.Packages...)
	}
	if slices.Sort(packages); len(packages) == 0 {
		return "the standard library"
	}
	return "the standard library, and " + strings.Join(slices.Compact(packages), ", ")
}

var missingModule = regexp.MustCompile(`^No module named '(\w+)'$`)

// advise says more of a failure that comes of something not being there.
func (r *run) advise(ctx context.Context, res *Result) {
	p, e := &r.plan, res.Error
	if res.Status != StatusFailed {
		return
	}
	if p.engine == EngineWasm && p.unmet != nil && p.lack != nil && r.failedForWantOf(e, p.unmet.Name) {
		p.unavailable("the code needs "+p.unmet.Name, e.Line, p.lack, r.instead(p.unmet.Name))
		res.Status, e.Type, e.Message = p.status, p.refusal.Type, p.refusal.Message
		return
	}
	if e.Type == "ModuleNotFoundError" && missingModule.MatchString(e.Message) {
		available := []engines.Info{r.numeric.widen(r.offer)}
		if !p.fixed || p.engine == EngineGVisor {
			available = r.Engines(ctx)
		}
		e.Message += ". Nothing can be installed. There is " + modulesOf(available...) + "."
	}
}

func (r *run) failedForWantOf(e *Error, wanted string) bool {
	switch wanted {
	case "threads":
		return strings.Contains(e.Message, "can't start new thread")
	case "processes":
		return e.Line == r.plan.unmet.Line
	}
	return offers(r.container.expected, wanted) && (e.Type == "ModuleNotFoundError" || e.Type == "ImportError") &&
		strings.Contains(e.Message+e.Traceback, wanted)
}
