package policy

import "github.com/mayfly-sandbox/mayfly/engines"

// A Case is what [Router.Route] decides on. A [Situation] is the general form, for any list of targets.
type Case struct {
	Facts
	User       string
	Engine     string // that the request asks for; anything else leaves the choice open
	InputBytes int64

	// Wasm and GVisor are what the engines offer. While gvisor is not available, its
	// Modules are those that it would have.
	Wasm, GVisor engines.Info
	Available    bool // gvisor is
	// Data is what wasm offers with its data runtime. It is zero if there is none.
	Data engines.Info
}

// A Route is what [Router.Route] returns.
type Route struct {
	Engine string // empty if the code cannot run
	Reason string
	Data   bool // the engine is wasm, and the code needs its data runtime

	// Denied means that a setting, and not the lack of an engine, is why it cannot.
	Denied bool
	// Fixed means that the engine is not the router's choice, so the run must not escalate.
	Fixed bool
	// Wants is what the code may need that wasm lacks, if anything. Its Name is a
	// module, "processes", or empty when the cause is not in the code. As long as it
	// is nil, what gvisor offers makes no difference.
	Wants *Use
}

// Route picks between wasm, its data runtime and gvisor, as [Rules.Decide] would for those three targets with no
// screen. It is a pure function.
func (r Router) Route(c Case) Route {
	container := Target{Name: gvisor, Engine: gvisor, Info: c.GVisor, Availability: Unavailable}
	container.Info.Processes = true
	if c.Available {
		container.Availability = Available
	}
	const data = 1
	targets := []Target{
		{Name: "the base runtime", Engine: wasm, Info: c.Wasm, Availability: Available},
		{Name: "the data runtime", Engine: wasm, Info: c.Data, Availability: Available},
		container,
	}

	decision := r.route(Situation{
		Facts: c.Facts, User: c.User, Engine: c.Engine, InputBytes: c.InputBytes, Targets: targets,
	})
	route := Route{
		Reason: decision.Reason, Denied: decision.Denial != nil, Fixed: decision.Pinned, Wants: decision.Wanted,
	}
	if decision.Action != Refuse {
		route.Engine = targets[decision.Target].Engine
		route.Data = decision.Target == data
	}
	return route
}
