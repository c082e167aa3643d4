package pipeline

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/settings"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// outOfMemoryMessage names the limit that was in force, and what would keep the code within it or raise it.
func (p *Pipeline) outOfMemoryMessage(r *run, pl plan) string {
	limit := memoryLimit(r, pl)
	message := fmt.Sprintf("the code needed more than its memory limit of %s: "+
		"work on the data a piece at a time, or keep less of it.", settings.Size(limit))

	isBigCSV := func(input engines.Input) bool { return isCSV(input.Name) && input.Size >= limit/bigFileShare }
	big := slices.IndexFunc(r.inputs.list, isBigCSV)
	if big >= 0 && slices.ContainsFunc(pl.facts.Imports, isPandas) {
		message += fmt.Sprintf(" For %s, pandas.read_csv takes usecols=[...] to load only some columns, and "+
			"chunksize=100_000 to give it in pieces. mayfly.sql(query) loads only the columns that the query names.",
			quoted(r.inputs.list[big].Name))
	}

	allowed := settings.Lowered(p.Limits.Job.Memory, r.request.MaxMemory)
	switch {
	case limit == pl.targets[pl.target].Info.MaxMemory: // No setting would give this target more.
	case limit < allowed:
		message += fmt.Sprintf(" The request may ask for up to %s.", settings.Size(allowed))
	case allowed < p.Limits.Job.Memory:
		message += " That is this key's limit, and the operator can make a key with a higher one."
	default:
		message += " The operator can raise the setting limits.memory."
	}
	return message
}

// memoryLimit is the run's, or the most that its target can give.
func memoryLimit(r *run, pl plan) int64 {
	if ceiling := pl.targets[pl.target].Info.MaxMemory; ceiling > 0 {
		return min(r.limits.Memory, ceiling)
	}
	return r.limits.Memory
}

// A file smaller than the memory limit divided by bigFileShare is unlikely to be why that was passed.
const bigFileShare = 64

func isCSV(name string) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return extension == ".csv" || extension == ".tsv"
}

func isPandas(use policy.Use) bool {
	return use.Name == "pandas" || strings.HasPrefix(use.Name, "pandas.")
}
