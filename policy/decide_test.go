package policy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// The indexes of the targets in these tests. The third shows that a new runtime needs no change to the policy.
const (
	base = iota
	data
	science
	container
)

// fourTargets returns targets that are all available, but for the exceptions.
func fourTargets(exceptions map[int]policy.Availability) []policy.Target {
	offer := func(modules string) engines.Info {
		return engines.Info{Modules: strings.Fields(modules), MaxMemory: 2 << 30}
	}
	targets := []policy.Target{
		{Name: "base", Engine: "wasm", Info: offer("json socket")},
		{Name: "data", Engine: "wasm", Info: offer("json pandas socket"), Ported: true},
		{Name: "science", Engine: "wasm", Info: offer("json pandas scipy socket"), Ported: true},
		{Name: "gvisor", Engine: "gvisor", Info: offer("json pandas scipy socket torch"), Extensible: true},
	}
	targets[container].Info.Threads = true
	targets[container].Info.Processes = true
	for i := range targets {
		targets[i].Availability = policy.Available
	}
	for i, availability := range exceptions {
		targets[i].Availability = availability
		targets[i].Problem = errors.New("it is away")
	}
	return targets
}

func importing(modules ...string) policy.Facts {
	var facts policy.Facts
	for _, module := range modules {
		facts.Imports = append(facts.Imports, policy.Use{Name: module, Line: 1, Certain: true})
	}
	return facts
}

// summarize puts a decision in a few words.
func summarize(d policy.Decision, targets []policy.Target) string {
	switch {
	case d.Action == policy.Check:
		return "check " + targets[d.Target].Name
	case d.Action == policy.Try && d.Escalated:
		return "escalate to " + targets[d.Target].Name
	case d.Action == policy.Try:
		return "start on " + targets[d.Target].Name
	case d.Action == policy.Refuse && d.Denial != nil:
		return "deny by " + d.Denial.Rule
	case d.Action == policy.Refuse:
		return fmt.Sprintf("refuse: %v", d.Cause)
	case d.Cause != nil:
		return fmt.Sprintf("stay without %s: %v", d.Wanted.Name, d.Cause)
	default:
		return "stay"
	}
}

type decideCase struct {
	name      string
	router    policy.Router
	situation policy.Situation
	targets   map[int]policy.Availability
	want      string
}

func checkDecisions(t *testing.T, cases []decideCase) {
	t.Helper()
	for _, c := range cases {
		rules := policy.Rules{Screen: &policy.Screen{}, Router: c.router}
		c.situation.Targets = fourTargets(c.targets)
		if got := summarize(rules.Decide(c.situation), c.situation.Targets); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

var (
	noContainer        = map[int]policy.Availability{container: policy.Unavailable}
	uncheckedContainer = map[int]policy.Availability{container: policy.Unchecked}
)

func outlined(facts policy.Facts) policy.Situation {
	return policy.Situation{Facts: facts, Event: policy.Event{Kind: policy.Outlined}}
}

func asked(engine string, s policy.Situation) policy.Situation {
	s.Engine = engine
	return s
}

func TestDecideAtTheScreen(t *testing.T) {
	optional := policy.Facts{Imports: []policy.Use{{Name: "torch"}}}
	local := importing("helper")
	local.Local = []string{"helper"}
	forking := policy.Facts{Members: []policy.Use{{Name: "multiprocessing.Pool", Certain: true}}}

	checkDecisions(t, []decideCase{
		{name: "plain code", situation: outlined(importing("json")), targets: uncheckedContainer, want: "stay"},
		{name: "an input's module", situation: outlined(local), targets: uncheckedContainer, want: "stay"},
		{
			name:      "pandas",
			situation: outlined(importing("pandas.io")),
			targets:   uncheckedContainer,
			want:      "start on data",
		},
		{name: "scipy", situation: outlined(importing("pandas", "scipy")), want: "start on science"},
		{name: "torch", situation: outlined(importing("pandas", "torch")), want: "start on gvisor"},
		{name: "processes", situation: outlined(forking), want: "start on gvisor"},
		{name: "a denied module", situation: outlined(importing("socket")), want: "deny by network"},
		{name: "a module that nobody has", situation: outlined(importing("nope")), want: "stay"},
		{
			name:      "a module that an operator may have added",
			situation: outlined(importing("nope")),
			targets:   uncheckedContainer,
			want:      "check gvisor",
		},
		{
			name:      "a runtime that is not set up",
			situation: outlined(importing("pandas")),
			targets:   map[int]policy.Availability{data: policy.Unavailable},
			want:      "start on science",
		},
		{
			name:      "no container",
			situation: outlined(importing("torch")),
			targets:   noContainer,
			want:      "refuse: it is away",
		},
		{
			name:      "an optional import with no container",
			situation: outlined(optional),
			targets:   noContainer,
			want:      "stay without torch: it is away",
		},
		{
			name:      "code too intricate to screen",
			situation: policy.Situation{Event: policy.Event{Kind: policy.TooIntricate}},
			want:      "deny by size",
		},
	})
}

func TestDecideWithPins(t *testing.T) {
	heavy := policy.Router{Users: map[string]string{"heavy": "gvisor"}}
	ofHeavy := outlined(importing("json"))
	ofHeavy.User = "heavy/ana"
	big := outlined(policy.Facts{})
	big.InputBytes = 101

	checkDecisions(t, []decideCase{
		{name: "asking for gvisor", situation: asked("gvisor", outlined(policy.Facts{})), want: "start on gvisor"},
		{
			name:      "asking for wasm",
			situation: asked("wasm", outlined(importing("scipy", "torch"))),
			want:      "start on science",
		},
		{name: "a user's parent", router: heavy, situation: ofHeavy, want: "start on gvisor"},
		{name: "pins in conflict", router: heavy, situation: asked("wasm", ofHeavy), want: "deny by engine"},
		{name: "big inputs", router: policy.Router{WasmInputBytes: 100}, situation: big, want: "start on gvisor"},
		{
			name:      "big inputs with no container",
			router:    policy.Router{WasmInputBytes: 100},
			situation: big,
			targets:   noContainer,
			want:      "stay",
		},
		{
			name:      "a pinned module",
			router:    policy.Router{Modules: map[string]string{"pandas": "gvisor"}},
			situation: outlined(importing("pandas.io")),
			want:      "start on gvisor",
		},
		{
			name:      "a forbidden engine is not even checked",
			router:    policy.Router{Forbid: "gvisor"},
			situation: outlined(importing("torch")),
			targets:   uncheckedContainer,
			want:      "refuse: gvisor is unavailable: router.forbid rules it out",
		},
	})
}

func TestDecideWhileRunning(t *testing.T) {
	on := func(target int, kind policy.EventKind) policy.Situation {
		return policy.Situation{Current: target, Event: policy.Event{Kind: kind}, MemoryLimit: 1 << 30}
	}
	missing := func(target int, module string) policy.Situation {
		return policy.Situation{Current: target, Event: policy.Event{Kind: policy.MissingModule, Module: module}}
	}
	roomy := on(data, policy.OutOfMemory)
	roomy.MemoryLimit = 4 << 30
	unloadable := on(data, policy.TargetFailed)
	unloadable.Facts = importing("pandas")

	checkDecisions(t, []decideCase{
		{name: "the end", situation: on(data, policy.Finished), want: "stay"},
		{name: "pandas", situation: missing(base, "pandas"), want: "escalate to data"},
		{name: "scipy", situation: missing(base, "scipy"), want: "escalate to science"},
		{name: "a module that the target has", situation: missing(science, "pandas"), want: "stay"},
		{name: "nothing follows the last target", situation: missing(container, "nope"), want: "stay"},
		{name: "a forged name", situation: missing(base, "../torch"), targets: uncheckedContainer, want: "stay"},
		{name: "a thread", situation: on(data, policy.ThreadWanted), want: "escalate to gvisor"},
		{
			name:      "a thread of pinned code",
			situation: asked("wasm", on(base, policy.ThreadWanted)),
			want:      "stay without threads: gvisor is ruled out (the request asks for wasm)",
		},
		{name: "a trap in plain CPython", situation: on(base, policy.Crashed), want: "stay"},
		{name: "a trap in a port", situation: on(data, policy.Crashed), want: "escalate to gvisor"},
		{name: "a trap of pinned code", situation: asked("wasm", on(data, policy.Crashed)), want: "stay"},
		{name: "a trap with no container", situation: on(data, policy.Crashed), targets: noContainer, want: "stay"},
		{name: "what a port leaves out", situation: on(data, policy.NativeWanted), want: "escalate to gvisor"},
		{name: "the same, in pinned code", situation: asked("wasm", on(data, policy.NativeWanted)), want: "stay"},
		{name: "the same, forged where nothing is ported", situation: on(base, policy.NativeWanted), want: "stay"},
		{name: "the run's memory limit", situation: on(data, policy.OutOfMemory), want: "stay"},
		{name: "wasm's address space", situation: roomy, want: "escalate to gvisor"},
		{
			name:      "a runtime that fails to load",
			situation: unloadable,
			targets:   map[int]policy.Availability{data: policy.Unavailable},
			want:      "start on science",
		},
	})
}
