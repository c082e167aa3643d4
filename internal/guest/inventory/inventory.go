// Package inventory asks a guest what it has, so that no engine keeps a list.
package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// job has the runner describe its interpreter, as the value of the code.
var job = engines.Job{
	Code: "from mayfly._run.inventory import inventory; inventory()",
	Limits: engines.Limits{
		Time:         time.Minute,
		Memory:       256 << 20,
		Processes:    1,
		WrittenBytes: 1 << 20,
		Value:        1 << 20,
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

	var info engines.Info
	err = json.Unmarshal(outcome.Value.JSON, &info)
	return info, err
}
