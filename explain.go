package mayfly

import (
	"context"
	"slices"

	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
)

// An Explanation is what [Sandbox.Run] would do with a request.
type Explanation struct {
	// Verdict is "allowed", or else the status with which a run would end before the
	// code started: "denied", "unavailable", or "failed" for a syntax error.
	Verdict string   `json:"verdict"`
	Engine  string   `json:"engine"`
	Route   Route    `json:"route"`
	Imports []string `json:"imports"`
	Error   *Error   `json:"error,omitempty"`
}

// VerdictAllowed is the [Explanation.Verdict] of code that would run.
const VerdictAllowed = "allowed"

// Explain screens and routes the code, and runs none of it. Its errors are Run's.
func (s *Sandbox) Explain(ctx context.Context, request Request) (*Explanation, error) {
	var imports []string
	result, err := inTurn(ctx, s, request, func(request pipeline.Request) (result *pipeline.Result, err error) {
		result, imports, err = s.pipeline.Explain(ctx, request)
		return result, err
	})
	if err != nil {
		return nil, publicError(err)
	}
	slices.Sort(imports)
	explanation := &Explanation{
		Verdict: VerdictAllowed,
		Engine:  result.Engine,
		Route:   Route(result.Route),
		Imports: notNil(imports),
		Error:   (*Error)(result.Error),
	}
	if result.Error != nil {
		explanation.Verdict = string(result.Status)
	}
	return explanation, nil
}
