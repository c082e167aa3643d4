package policy

import (
	"fmt"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A need is something that running code asked for, and that its target lacks.
type need struct {
	name    string // a module, or "threads"
	deed    string // what the code did, for the reason
	imports []Use  // the imports that would have asked for it in the source
	metBy   func(engines.Info) bool
}

func (r Rules) escalateForModule(s Situation) Decision {
	module := s.Event.Module
	if !IsModuleName(module) {
		return Decision{Action: Finish}
	}
	return r.escalate(s, need{
		name:    module,
		deed:    "reached for " + module,
		imports: []Use{{Name: module}},
		metBy:   func(info engines.Info) bool { return has(info, module) },
	})
}

func (r Rules) escalateForThread(s Situation) Decision {
	return r.escalate(s, need{
		name:  "threads",
		deed:  "started a thread",
		metBy: func(info engines.Info) bool { return info.Threads },
	})
}

// escalate moves running code to the first later target that meets its need. If there is none, the code stays where
// it is, and gets the error that Python would give it.
func (r Rules) escalate(s Situation, n need) Decision {
	stay := Decision{Action: Finish}
	if n.metBy(s.current().Info) {
		return stay
	}
	pin := r.Router.pin(s, n.imports)
	for i := s.Current + 1; i < len(s.Targets); i++ {
		target := r.Router.withForbid(s.Targets[i])
		if !pin.allows(target) {
			target.Availability = Unavailable
			target.Problem = fmt.Errorf("%s is ruled out (%s)", target.Name, pin.reason)
		}
		meets := n.metBy(target.Info)
		if target.Availability == Unchecked && (meets || target.Extensible) {
			return Decision{Action: Check, Target: i}
		}
		if !meets {
			continue
		}
		if target.Availability == Unavailable {
			stay.Wanted = &Use{Name: n.name}
			stay.Cause = target.Problem
			continue
		}
		if denial := r.check(Facts{Imports: n.imports}); denial != nil {
			return Decision{Action: Refuse, Denial: denial}
		}
		reason := escalationReason(n, s.current(), target)
		return Decision{Action: Try, Target: i, Reason: reason, Escalated: true, Pinned: pin.engine != ""}
	}
	return stay
}

func escalationReason(n need, from, to Target) string {
	if from.Engine == to.Engine {
		return fmt.Sprintf("the code %s, which %s has", n.deed, to.Name)
	}
	return fmt.Sprintf("the code %s in %s", n.deed, from.Engine)
}

// escalatePort gives code that failed on ported libraries a second chance on the native ones, in a container.
func (r Rules) escalatePort(s Situation, reason string) Decision {
	container := s.container()
	if !s.current().Ported || container <= s.Current {
		return Decision{Action: Finish}
	}
	target := r.Router.withForbid(s.Targets[container])
	if !r.Router.pin(s, nil).allows(target) {
		return Decision{Action: Finish}
	}
	switch target.Availability {
	case Unchecked:
		return Decision{Action: Check, Target: container}
	case Available:
		return Decision{Action: Try, Target: container, Reason: reason, Escalated: true}
	default:
		return Decision{Action: Finish}
	}
}
