package pipeline

import (
	"slices"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// A plan is what is known of a run so far, and what it does next. It is a value: its methods return changed copies.
type plan struct {
	action  policy.Action   // Try, Finish or Refuse
	target  int             // the one to try, or that was tried last
	targets []policy.Target // as far as this run has checked them

	screened bool
	facts    policy.Facts
	route    Route
	pinned   bool // the request or a setting chose the engine

	// unmet is the last thing that the code wanted and could not have, and unmetCause is why not.
	unmet      *policy.Use
	unmetCause error

	// These say why, if the action is Refuse.
	status  engines.Status
	refusal Error
}

// firstPlan sends the code to the first target, which parses it.
func (p *Pipeline) firstPlan(r *run) plan {
	first := plan{action: policy.Try, targets: p.descriptions, route: Route{Reason: "the code could not be read"}}
	if r.ban != nil {
		return first.denied(Error{Rule: "ban", Message: r.ban.String()})
	}
	return first
}

// engine is empty if the code was not let run.
func (pl plan) engine() string {
	if pl.action == policy.Refuse {
		return ""
	}
	return pl.targets[pl.target].Engine
}

func (pl plan) denied(why Error) plan {
	why.Type = "Denied"
	pl.action = policy.Refuse
	pl.status = Denied
	pl.refusal = why
	pl.route.Reason = "denied by the " + why.Rule + " rule"
	return pl
}

func (pl plan) unavailable(why Error) plan {
	pl.action = policy.Refuse
	pl.status = Unavailable
	pl.refusal = why
	return pl
}

func (pl plan) withAvailable(target int, info engines.Info) plan {
	pl.targets = slices.Clone(pl.targets)
	pl.targets[target].Availability = policy.Available
	pl.targets[target].Info = info
	return pl
}

func (pl plan) withUnavailable(target int, problem error) plan {
	pl.targets = slices.Clone(pl.targets)
	pl.targets[target].Availability = policy.Unavailable
	pl.targets[target].Problem = problem
	return pl
}
