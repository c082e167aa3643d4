package policy

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A pin is the engine that the request or a setting insists on.
type pin struct {
	engine   string // empty if the choice is open
	reason   string
	conflict bool // the demands cannot all be met, and reason says why
}

func (p pin) allows(target Target) bool {
	if p.conflict {
		return false
	}
	return p.engine == "" || p.engine == target.Engine
}

// pin gathers the demands of the request, the user and the modules, with imports that the source did not show.
func (r Router) pin(s Situation, hiddenImports []Use) pin {
	var p pin
	if slices.ContainsFunc(s.Targets, func(t Target) bool { return t.Engine == s.Engine }) {
		p = r.demand(p, s.Engine, "the request asks for "+s.Engine)
	}
	for user := range withParents(s.User, "/") {
		if engine := r.Users[user]; engine != "" {
			p = r.demand(p, engine, "the user is pinned to "+engine)
		}
	}
	if len(r.Modules) > 0 {
		for _, use := range slices.Concat(s.Facts.Imports, s.Facts.Members, hiddenImports) {
			p = r.pinModule(p, use.Name)
		}
	}
	if r.Forbid == wasm && p.engine == "" {
		p = r.demand(p, gvisor, "router.forbid rules wasm out")
	}
	return p
}

func (r Router) pinModule(p pin, module string) pin {
	for name := range withParents(module, ".") {
		if engine := r.Modules[name]; engine != "" {
			p = r.demand(p, engine, name+" is pinned to "+engine)
		}
	}
	return p
}

// demand adds one demand to a pin. The first reason stands, and so does the first conflict.
func (r Router) demand(p pin, engine, because string) pin {
	switch {
	case p.conflict || p.engine == engine:
		return p
	case engine == r.Forbid:
		return pin{conflict: true, reason: because + ", but router.forbid rules it out"}
	case p.engine == "":
		return pin{engine: engine, reason: because}
	default:
		return pin{conflict: true, reason: p.reason + ", but " + because}
	}
}

// withForbid returns the target as unavailable if its engine is forbidden.
func (r Router) withForbid(target Target) Target {
	if target.Engine == r.Forbid && target.Availability != Unavailable {
		target.Availability = Unavailable
		target.Problem = fmt.Errorf("%s %w: router.forbid rules it out", target.Engine, engines.ErrUnavailable)
	}
	return target
}

// withParents yields "a.b.c", "a.b" and "a".
func withParents(name, separator string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(name) {
			end := strings.LastIndex(name, separator)
			if end < 0 {
				return
			}
			name = name[:end]
		}
	}
}
