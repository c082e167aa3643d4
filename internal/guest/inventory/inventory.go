// Package inventory asks a guest what it has, so that no engine keeps a list.
package inventory

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// Take returns the version of Python and the modules that code finds in an engine.
func Take(ctx context.Context, engine engines.Engine) (info engines.Info, err error) {
	limits := engines.Limits{Time: time.Minute, Memory: 256 << 20, Processes: 1, WrittenBytes: 1 << 20, Value: 1 << 20}
	outcome, err := engine.Run(ctx, engines.Job{Code: "from mayfly._run.inventory import inventory; inventory()", Limits: limits})
	if err != nil {
		return info, err
	}
	if outcome.Value == nil {
		return info, fmt.Errorf("listing the guest's modules: %s: %+v", outcome.Status, outcome.Exception)
	}
	err = json.Unmarshal(outcome.Value.JSON, &info)
	return info, err
}
