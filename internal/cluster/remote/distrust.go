package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/frame"
)

// What a worker says is cut to these limits.
const (
	maxDestination = 300 // bytes
	maxEgress      = 64
	maxModules     = 5000
	maxModuleName  = 100 // characters
	maxAttempts    = 1 << 24
)

var (
	// A count in this pattern would copy Unicode's classes so many times, and add milliseconds to every start.
	moduleName    = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)
	pythonVersion = regexp.MustCompile(`^\d[\w.+]{0,19}$`)

	egressKinds = []string{"connect", "send", "lookup"}
)

// readInfo keeps only the names in what a worker says of its engine, because models are shown the result as mayfly's
// own word.
func readInfo(data []byte) (engines.Info, error) {
	var said engines.Info
	err := json.Unmarshal(data, &said)
	tooMany := len(said.Modules) > maxModules || len(said.Packages) > maxModules
	if err != nil || tooMany || !pythonVersion.MatchString(said.Python) {
		return engines.Info{}, errors.New("a worker's account of its engine cannot be read")
	}
	return engines.Info{
		Name:      engineName,
		Python:    said.Python,
		Modules:   validModules(said.Modules),
		Packages:  validModules(said.Packages),
		Isolation: "a new container under runsc, on a worker",
		Threads:   true,
		Processes: true,
	}, nil
}

// validModules returns those of the names that a module could have, sorted and once each.
func validModules(names []string) []string {
	valid := []string{}
	for _, name := range names {
		if utf8.RuneCountInString(name) <= maxModuleName && moduleName.MatchString(name) {
			valid = append(valid, name)
		}
	}
	slices.Sort(valid)
	return slices.Compact(valid)
}

func decodeEnding(data []byte) (ending, error) {
	var end ending
	if len(data) > maxPiece || json.Unmarshal(data, &end) != nil {
		return ending{}, fmt.Errorf("%w: its ending cannot be read", errMalformed)
	}
	return end, nil
}

// outcome puts together what the worker sent. The result is as well formed and as bounded as any engine's.
func (c *call) outcome(end ending) (engines.Outcome, error) {
	return c.frames.Relayed(frame.Ending{
		Status:     end.Status,
		ExitCode:   end.ExitCode,
		Truncated:  end.Truncated,
		PeakMemory: end.PeakMemory,
		Trapped:    end.Trapped,
	}, c.files)
}

// boundedEgress returns those of the claimed attempts at the network that an engine could have seen.
func boundedEgress(claimed []engines.Egress) []engines.Egress {
	var egress []engines.Egress
	for _, e := range claimed {
		if len(egress) == maxEgress {
			break
		}
		if e.Count <= 0 || !slices.Contains(egressKinds, e.Kind) {
			continue
		}
		e.Destination = frame.OneLine(e.Destination, maxDestination)
		e.Count = min(e.Count, maxAttempts)
		egress = append(egress, e)
	}
	return egress
}
