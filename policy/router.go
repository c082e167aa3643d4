package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
)

const (
	wasm   = "wasm"
	gvisor = "gvisor"
)

// A Router picks the cheapest engine that can serve the code.
type Router struct {
	// Users and Modules pin each user (with those beneath it) and each imported module to an engine.
	Users, Modules map[string]string
	// Forbid names an engine that nothing may run on.
	Forbid string
	// WasmInputBytes is the most input that stays in wasm if there is a choice. Zero is any.
	WasmInputBytes int64
}

// A Case is what a router decides on.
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

// A Route is a router's decision.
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

// processes are what starts, signals or times a process.
var processes = strings.Fields(`
	multiprocessing subprocess pty concurrent.futures.ProcessPoolExecutor concurrent.futures.process
	asyncio.subprocess asyncio.create_subprocess_exec asyncio.create_subprocess_shell
	os.fork os.forkpty os.system os.popen os.pipe os.kill os.wait os.waitpid os.posix_spawn os.posix_spawnp
	os.execl os.execlp os.execv os.execve os.execvp os.spawnl os.spawnv signal.alarm signal.setitimer`)

// Route is a pure function.
func (r Router) Route(c Case) Route {
	var linked []Use
	for _, use := range c.Imports {
		if use.Name = topLevel(use.Name); has(c.Data, use.Name) && !has(c.Wasm, use.Name) {
			linked = append(linked, use)
		}
	}
	if len(linked) == 0 {
		return r.route(c, "standard library only")
	}
	c.Wasm = c.Data
	route := r.route(c, "the data runtime has "+names(linked))
	route.Data = route.Engine == wasm
	return route
}

// route is given the reason for code that needs nothing but what wasm has.
func (r Router) route(c Case, enough string) Route {
	engine, reason, conflict := r.pinned(c)
	switch {
	case conflict != "":
		return Route{Reason: conflict, Denied: true}
	case engine == wasm:
		return Route{Engine: wasm, Reason: reason, Fixed: true}
	case engine == gvisor && c.Available:
		return Route{Engine: gvisor, Reason: reason, Fixed: true, Wants: &Use{}}
	case engine == gvisor:
		return Route{Reason: reason, Wants: &Use{}}
	}
	offered, nowhere := c.needs()
	switch need := firstCertain(offered); {
	case len(offered) > 0 && c.Available && r.Forbid != gvisor:
		return Route{Engine: gvisor, Reason: "needs " + names(offered), Wants: &offered[0]}
	case need != nil:
		return Route{Reason: "needs " + names(offered), Wants: need}
	case len(offered) > 0:
		return Route{Engine: wasm, Reason: "may do without " + names(offered) + ", which only gvisor has", Wants: &offered[0]}
	case r.WasmInputBytes > 0 && c.InputBytes > r.WasmInputBytes && c.Available && r.Forbid != gvisor:
		return Route{Engine: gvisor, Reason: "the inputs are too big for wasm", Wants: &Use{}}
	case r.WasmInputBytes > 0 && c.InputBytes > r.WasmInputBytes:
		return Route{Engine: wasm, Reason: "the inputs are big, but there is no gvisor", Wants: &Use{}}
	case len(nowhere) > 0:
		return Route{Engine: wasm, Reason: "no engine has " + names(nowhere), Wants: &nowhere[0]}
	}
	return Route{Engine: wasm, Reason: enough}
}

// pinned returns the engine that the request or a setting insists on, if one does.
func (r Router) pinned(c Case) (engine, reason, conflict string) {
	insist := func(on, because string) {
		switch {
		case on == "" || conflict != "":
		case on == r.Forbid:
			conflict = fmt.Sprintf("%s, but router.forbid rules it out", because)
		case engine == "":
			engine, reason = on, because
		case engine != on:
			conflict = fmt.Sprintf("%s, but %s", reason, because)
		}
	}
	if c.Engine == wasm || c.Engine == gvisor {
		insist(c.Engine, "the request asks for "+c.Engine)
	}
	for user, more := c.User, true; more; user, more = user[:max(0, strings.LastIndex(user, "/"))], strings.Contains(user, "/") {
		insist(r.Users[user], "the user is pinned to "+r.Users[user])
	}
	for _, use := range slices.Concat(c.Imports, c.Members) {
		for name, more := use.Name, len(r.Modules) > 0; more; name, more = name[:max(0, strings.LastIndex(name, "."))], strings.Contains(name, ".") {
			insist(r.Modules[name], name+" is pinned to "+r.Modules[name])
		}
	}
	if r.Forbid == wasm {
		insist(gvisor, "router.forbid rules wasm out")
	}
	return engine, reason, conflict
}

// needs returns what wasm lacks: that which gvisor offers, and that which it does not.
func (c Case) needs() (offered, nowhere []Use) {
	for _, use := range c.Imports {
		switch use.Name = topLevel(use.Name); {
		case has(c.Wasm, use.Name):
		case has(c.GVisor, use.Name) && !slices.Contains(c.Local, use.Name):
			offered = append(offered, use)
		case !slices.Contains(c.Local, use.Name):
			nowhere = append(nowhere, use)
		}
	}
	for _, use := range c.Members {
		if covering(processes, use.Name) != "" && use.Name != "multiprocessing.cpu_count" && !c.Wasm.Processes {
			use.Name = "processes"
			offered = append(offered, use)
		}
	}
	return offered, nowhere
}

func has(engine engines.Info, module string) bool {
	_, found := slices.BinarySearch(engine.Modules, module)
	return found
}

func firstCertain(uses []Use) *Use {
	if i := slices.IndexFunc(uses, func(u Use) bool { return u.Certain }); i >= 0 {
		return &uses[i]
	}
	return nil
}

// names lists a few.
func names(uses []Use) string {
	var list []string
	for _, use := range uses {
		if name := use.Name; !slices.Contains(list, name) {
			if list = append(list, name); len(list) > 6 {
				return strings.Join(list[:6], ", ") + " and more"
			}
		}
	}
	return strings.Join(list, ", ")
}
