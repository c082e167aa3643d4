package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const name = "gvisor"

// What a worker says is cut to these.
const (
	maxFault, maxDestination = 1000, 300 // bytes
	maxEgress, maxModules    = 64, 5000
	maxAttempts              = 1 << 24
)

var (
	moduleName    = regexp.MustCompile(`^[\pL_][\pL\pN_-]{0,99}$`)
	pythonVersion = regexp.MustCompile(`^\d[\w.+]{0,19}$`)
)

// readInfo keeps only names, since what it returns is shown to models as mayfly's own word.
func readInfo(data []byte) (engines.Info, error) {
	var said engines.Info
	if json.Unmarshal(data, &said) != nil || !pythonVersion.MatchString(said.Python) || max(len(said.Modules), len(said.Packages)) > maxModules {
		return engines.Info{}, errors.New("a worker's account of its engine cannot be read")
	}
	modules := func(names []string) []string {
		names = slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return !moduleName.MatchString(name) })
		slices.Sort(names)
		return slices.Compact(names)
	}
	return engines.Info{
		Name: name, Python: said.Python, Modules: modules(said.Modules), Packages: modules(said.Packages),
		Isolation: "a new container under runsc, on a worker", Threads: true, Processes: true,
	}, nil
}

// outcome is as well formed and as bounded as any engine's.
func (c *call) outcome(end ending) (engines.Outcome, error) {
	files, complete := c.files.All()
	for _, part := range []string{"value", "error", "displays", "files"} {
		if slices.Contains(end.Truncated, part) || part == "files" && !complete {
			c.frames.Flag(part)
		}
	}
	o := c.frames.ExitedWith(0)
	switch end.Status {
	case engines.Success, engines.Failed:
		if o.Status != end.Status {
			return o, fmt.Errorf("%w: its status does not fit its error", errMalformed)
		}
	case engines.Timeout, engines.OutOfMemory, engines.ProcessLimit:
	default:
		return o, fmt.Errorf("%w: its status is unknown", errMalformed)
	}
	o.Status, o.ExitCode, o.Files, o.PeakMemory = end.Status, end.ExitCode&0xff, files, max(0, min(end.PeakMemory, c.job.Limits.Memory))
	return o, nil
}

func credible(claimed []engines.Egress) (egress []engines.Egress) {
	for _, e := range claimed {
		if len(egress) < maxEgress && e.Count > 0 && (e.Kind == "connect" || e.Kind == "send" || e.Kind == "lookup") {
			e.Destination, e.Count = plain(e.Destination, maxDestination), min(e.Count, maxAttempts)
			egress = append(egress, e)
		}
	}
	return egress
}

// plain makes a text one short line.
func plain(text string, limit int) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}
