package policy

import (
	"fmt"
	"regexp"

	"github.com/mayfly-sandbox/mayfly/engines"
)

// A Target is a place where code can run.
type Target struct {
	Name   string // as a reason names it, such as "the data runtime"
	Engine string // as requests, pins and results name it; several targets may share one

	// Info is what the target offers. Until it is available, Info is what it is expected to offer.
	Info         engines.Info
	Availability Availability
	Problem      error // why it is unavailable

	// Extensible means that an operator can add modules to it, so it may have more than is expected.
	Extensible bool
	// Ported means that it runs native libraries that were ported to wasm, so a crash may not be the code's fault.
	Ported bool
}

// Availability says whether a target can be used. Finding out may be slow, so it is put off until it matters.
type Availability int

// The states of a target.
const (
	Unchecked Availability = iota
	Available
	Unavailable
)

// An Event is what has just happened to a run.
type Event struct {
	Kind   EventKind
	Module string // for [MissingModule]; the guest chose it
	Cause  error  // for [TooIntricate] and [TargetFailed]
}

// EventKind says what an [Event] is.
type EventKind int

// The kinds of event.
const (
	Finished      EventKind = iota // the code came to its end, or to a limit
	Outlined                       // the code has been parsed, and none of it has run
	TooIntricate                   // the code has been parsed, but its facts could not be worked out
	MissingModule                  // the code tried to import a module that its target lacks
	ThreadWanted                   // the code tried to start a thread on a target that has none
	Crashed                        // the interpreter trapped
	OutOfMemory                    // the code ran out of memory
	TargetFailed                   // the target could not take the run, and is now marked [Unavailable]
	NativeWanted                   // the code used a part of a ported library that the port leaves out
)

// A Situation is all that a decision depends on.
type Situation struct {
	Facts       Facts
	User        string
	Engine      string // that the request asks for; a name that no target has leaves the choice open
	InputBytes  int64
	MemoryLimit int64

	Targets []Target // cheapest first; the first one reads the code, and is always available
	Current int      // the index of the target that the event comes from
	Event   Event
}

// An Action is what a run does next.
type Action int

// The actions.
const (
	Finish Action = iota // keep to the current target, and take its outcome as the result
	Try                  // start the code afresh on another target
	Check                // find out whether a target is available, and then ask again
	Refuse               // run nothing more
)

// A Decision is what [Rules.Decide] returns.
type Decision struct {
	Action Action
	Target int // the index of the target to try or to check

	// Reason explains the route. It is empty if the route stays as it was.
	Reason string
	// Escalated means that some of the code has run already, and will run again.
	Escalated bool
	// Pinned means that the request or a setting chose the engine.
	Pinned bool

	// Denial is set if a rule is the reason to refuse.
	Denial *Denial
	// Wanted is what the code may need that wasm lacks. Its Name is a module, "threads" or "processes", or is
	// empty when the need is not in the code.
	Wanted *Use
	// Cause is set if what is wanted cannot be had, and says why.
	Cause error
}

// Rules say whether code may run, and where.
type Rules struct {
	Screen *Screen // nil lets all code run
	Router Router
}

// Decide says what a run does next. It is a pure function.
//
// Code that has begun to run only ever moves to a later target. The guest can forge [MissingModule] and
// [ThreadWanted], and gains just what writing the import would have gained: the same screen and the same pins.
// By forging [NativeWanted] it gains what a crash would.
func (r Rules) Decide(s Situation) Decision {
	switch s.Event.Kind {
	case Outlined:
		return r.start(s)
	case TooIntricate:
		return r.startUnread(s)
	case MissingModule:
		return r.escalateForModule(s)
	case ThreadWanted:
		return r.escalateForThread(s)
	case Crashed:
		return r.escalatePort(s, s.current().Name+" trapped")
	case NativeWanted:
		return r.escalatePort(s, "the code uses a part of a library that "+s.current().Name+" lacks")
	case OutOfMemory:
		if s.MemoryLimit <= s.current().Info.MaxMemory {
			return Decision{Action: Finish}
		}
		return r.escalatePort(s, "the code needs more memory than wasm can address")
	case TargetFailed:
		if s.current().Engine == wasm {
			return r.Router.route(s)
		}
		return Decision{Action: Refuse, Wanted: &Use{}, Cause: s.Event.Cause}
	default:
		return Decision{Action: Finish}
	}
}

func (s Situation) current() Target { return s.Targets[s.Current] }

// start screens the code and picks its first target.
func (r Rules) start(s Situation) Decision {
	if denial := r.check(s.Facts); denial != nil {
		return Decision{Action: Refuse, Denial: denial}
	}
	return r.Router.route(s)
}

// startUnread lets code whose facts are not known run only if the screen is off.
func (r Rules) startUnread(s Situation) Decision {
	if r.Screen == nil {
		return r.Router.route(s)
	}
	message := fmt.Sprintf("%v: pass data as a file, not as code", s.Event.Cause)
	return Decision{Action: Refuse, Denial: &Denial{Rule: "size", Message: message}}
}

func (r Rules) check(facts Facts) *Denial {
	if r.Screen == nil {
		return nil
	}
	return r.Screen.Check(facts)
}

var moduleName = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*$`)

// IsModuleName reports whether the text is the dotted name of a module.
func IsModuleName(text string) bool { return moduleName.MatchString(text) }
