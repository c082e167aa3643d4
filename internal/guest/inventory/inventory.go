// Package inventory asks a guest what it has, so that no engine keeps a list.
package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// maxBytes bounds the JSON of an inventory, and so the memory that decoding it takes.
const maxBytes = 1 << 20

// job has the runner describe its interpreter, as the value of the code.
var job = engines.Job{
	Code: "from mayfly._run.inventory import inventory; inventory()",
	Limits: engines.Limits{
		Time:         time.Minute,
		Memory:       256 << 20,
		Processes:    1,
		WrittenBytes: 1 << 20,
		Value:        maxBytes,
	},
}

// Take returns the version of Python and the modules that code finds in an engine.
func Take(ctx context.Context, engine engines.Engine) (engines.Info, error) {
	outcome, err := engine.Run(ctx, job)
	if err != nil {
		return engines.Info{}, err
	}
	if outcome.Value == nil {
		return engines.Info{}, fmt.Errorf("listing the guest's modules: %s: %+v", outcome.Status, outcome.Exception)
	}
	if len(outcome.Value.JSON) > maxBytes || slices.Contains(outcome.Truncated, "value") {
		return engines.Info{}, errors.New("listing the guest's modules: the list is too long")
	}

	var said struct {
		Python   string   `json:"python"`
		Modules  []string `json:"modules"`
		Packages []string `json:"packages"`
	}
	if err := json.Unmarshal(outcome.Value.JSON, &said); err != nil {
		return engines.Info{}, err
	}
	return engines.Info{Python: said.Python, Modules: said.Modules, Packages: said.Packages}, nil
}
