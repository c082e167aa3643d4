package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// The engines that settings can name.
const (
	wasm   = "wasm"
	gvisor = "gvisor"
)

// A Router picks the cheapest target that can serve the code.
type Router struct {
	// Users and Modules pin each user (with those beneath it) and each imported module to an engine.
	Users, Modules map[string]string
	// Forbid names an engine that nothing may run on.
	Forbid string
	// WasmInputBytes is the most input that stays in wasm if there is a choice. Zero is any.
	WasmInputBytes int64
}

// route picks a target from what the source shows.
func (r Router) route(s Situation) Decision {
	pin := r.pin(s, nil)
	if pin.conflict {
		message := pin.reason + ": leave the engine to the router, or do without the module"
		return Decision{Action: Refuse, Reason: pin.reason, Denial: &Denial{Rule: "engine", Message: message}}
	}

	var decision Decision
	if pin.engine == "" {
		decision = r.routeFreely(s)
	} else {
		decision = r.routePinned(s, pin)
	}
	if decision.Action == Try && decision.Target == s.Current {
		decision.Action = Finish
	}
	return decision
}

// routePinned picks among the targets of one engine.
func (r Router) routePinned(s Situation, p pin) Decision {
	first := slices.IndexFunc(s.Targets, p.allows)
	if first < 0 {
		cause := fmt.Errorf("%s %w", p.engine, engines.ErrUnavailable)
		return Decision{Action: Refuse, Reason: p.reason, Wanted: &Use{}, Cause: cause}
	}
	switch target := s.Targets[first]; target.Availability {
	case Unchecked:
		return Decision{Action: Check, Target: first}
	case Unavailable:
		return Decision{Action: Refuse, Reason: p.reason, Wanted: &Use{}, Cause: target.Problem}
	}

	found := r.search(s, first, p)
	if found.unchecked {
		return Decision{Action: Check, Target: found.target}
	}
	decision := Decision{Action: Try, Target: found.target, Reason: p.reason, Pinned: true}
	if p.engine != wasm {
		decision.Wanted = &Use{}
	}
	return decision
}

// routeFreely picks among all targets.
func (r Router) routeFreely(s Situation) Decision {
	found := r.search(s, 0, pin{})
	if found.unchecked {
		return Decision{Action: Check, Target: found.target}
	}
	if len(found.blocked) > 0 {
		return routeAroundUnavailable(found)
	}

	target := s.Targets[found.target]
	decision := Decision{Action: Try, Target: found.target}
	switch {
	case target.Engine != wasm:
		decision.Reason = "needs " + names(found.gained)
		decision.Wanted = &found.gained[0]
	case r.WasmInputBytes > 0 && s.InputBytes > r.WasmInputBytes:
		return r.routeBigInputs(s, found.target)
	case len(found.missing) > 0:
		decision.Reason = "no engine has " + names(found.missing)
		decision.Wanted = &found.missing[0]
	case len(found.gained) > 0:
		decision.Reason = target.Name + " has " + names(found.gained)
	default:
		decision.Reason = "standard library only"
	}
	return decision
}

// routeAroundUnavailable refuses code that cannot do without an unavailable target, and lets other code take its
// chance.
func routeAroundUnavailable(found finding) Decision {
	cause := found.blockedBy.Problem
	if i := slices.IndexFunc(found.blocked, func(use Use) bool { return use.Certain }); i >= 0 {
		reason := "needs " + names(found.blocked)
		return Decision{Action: Refuse, Reason: reason, Wanted: &found.blocked[i], Cause: cause}
	}
	reason := "may do without " + names(found.blocked) + ", which only " + found.blockedBy.Name + " has"
	return Decision{Action: Try, Target: found.target, Reason: reason, Wanted: &found.blocked[0], Cause: cause}
}

// routeBigInputs prefers the container, and falls back on a target in wasm.
func (r Router) routeBigInputs(s Situation, fallback int) Decision {
	if i := s.container(); i >= 0 {
		switch r.withForbid(s.Targets[i]).Availability {
		case Unchecked:
			return Decision{Action: Check, Target: i}
		case Available:
			return Decision{Action: Try, Target: i, Reason: "the inputs are too big for wasm", Wanted: &Use{}}
		}
	}
	return Decision{Action: Try, Target: fallback, Reason: "the inputs are big, but there is no gvisor", Wanted: &Use{}}
}

// container returns the index of the gvisor engine's target, or -1.
func (s Situation) container() int {
	return slices.IndexFunc(s.Targets, func(t Target) bool { return t.Engine == gvisor })
}

// A finding is where a search of the targets ended.
type finding struct {
	target    int
	unchecked bool  // the search cannot go on until that target has been checked
	gained    []Use // what the target has that the one before it lacked
	missing   []Use // what it still lacks

	blocked   []Use // what of that an unavailable target has
	blockedBy Target
}

// search starts at one target, and moves on to each later one that has something that the code still lacks.
func (r Router) search(s Situation, first int, p pin) finding {
	found := finding{target: first, missing: missingFrom(s.Targets[first].Info, s.Facts)}
	for i := first + 1; i < len(s.Targets) && len(found.missing) > 0; i++ {
		target := r.withForbid(s.Targets[i])
		if !p.allows(target) {
			continue
		}
		gained := offeredBy(target.Info, found.missing)
		switch {
		case target.Availability == Unchecked && (len(gained) > 0 || target.Extensible):
			return finding{target: i, unchecked: true}
		case len(gained) == 0:
			continue
		case target.Availability == Unavailable:
			found.blocked = gained
			found.blockedBy = target
		default:
			found = finding{target: i, gained: gained, missing: missingFrom(target.Info, s.Facts)}
		}
	}
	return found
}

// processes stands among the names of modules for the need to start a process.
const processes = "processes"

// processUsers are what starts, signals or times a process.
var processUsers = strings.Fields(`
	multiprocessing subprocess pty concurrent.futures.ProcessPoolExecutor concurrent.futures.process
	asyncio.subprocess asyncio.create_subprocess_exec asyncio.create_subprocess_shell
	os.fork os.forkpty os.system os.popen os.pipe os.kill os.wait os.waitpid os.posix_spawn os.posix_spawnp
	os.execl os.execlp os.execv os.execve os.execvp os.spawnl os.spawnv signal.alarm signal.setitimer`)

// missingFrom returns what the code uses and an engine lacks: top-level modules, and processes.
func missingFrom(info engines.Info, facts Facts) []Use {
	var missing []Use
	for _, use := range facts.Imports {
		use.Name = topLevel(use.Name)
		if !has(info, use.Name) && !slices.Contains(facts.Local, use.Name) {
			missing = append(missing, use)
		}
	}
	if info.Processes {
		return missing
	}
	for _, use := range facts.Members {
		if covering(processUsers, use.Name) != "" && use.Name != "multiprocessing.cpu_count" {
			use.Name = processes
			missing = append(missing, use)
		}
	}
	return missing
}

// offeredBy returns those of the uses that an engine has.
func offeredBy(info engines.Info, uses []Use) []Use {
	var offered []Use
	for _, use := range uses {
		if has(info, use.Name) || use.Name == processes && info.Processes {
			offered = append(offered, use)
		}
	}
	return offered
}

func has(info engines.Info, module string) bool {
	_, found := slices.BinarySearch(info.Modules, module)
	return found
}

// names lists the first few different names.
func names(uses []Use) string {
	const most = 6
	var list []string
	for _, use := range uses {
		if slices.Contains(list, use.Name) {
			continue
		}
		if len(list) == most {
			return strings.Join(list, ", ") + " and more"
		}
		list = append(list, use.Name)
	}
	return strings.Join(list, ", ")
}
