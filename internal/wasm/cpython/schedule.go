package cpython

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
	"github.com/mayfly-sandbox/mayfly/internal/build/recipe"
)

// Besides its packages, setting up a runtime has these steps.
const (
	linkStep = "link" // as runtime/build.sh names it

	// LoadStep is the runtime's first start, which its caller reports.
	LoadStep = "load"
)

// A step is a part of setting up.
type step struct {
	name  string
	title string
	time  time.Duration // on this machine
	due   bool          // it has not been done by an earlier set-up
}

// A Schedule turns the names of steps into lines for a person, with the time that is left.
type Schedule struct {
	steps []step
	next  int // the index of the first step that has not begun
	say   func(line string)
	began time.Time
}

// NewSchedule returns the schedule for setting up the runtimes in dir, in the order given.
func NewSchedule(dir string, kinds []*Kind, say func(line string)) *Schedule {
	s := &Schedule{say: say, began: time.Now()}
	for _, kind := range kinds {
		due := !kind.Present(dir) || kind.Outdated(dir)
		for _, p := range kind.recipe.Packages() {
			if !slices.ContainsFunc(s.steps, func(other step) bool { return other.name == p.Name && other.due }) {
				s.add(p.Name, packageTitle(p), p.Time, due && !isInStore(dir, p))
			}
		}
		s.add(linkStep, "Linking and packing "+kind.title, kind.linkTime, due)
		loading := "Loading " + kind.title + ", which is compiled for this processor the first time"
		s.add(LoadStep, loading, kind.loadTime, due)
	}
	return s
}

func packageTitle(p recipe.Package) string {
	if p.Name == recipe.Compiler {
		return "Downloading the compiler (130 MB)"
	}
	return "Building " + p.Name
}

// isInStore is a guess. The build also looks at what the package was compiled against.
func isInStore(dir string, p recipe.Package) bool {
	built, _ := filepath.Glob(filepath.Join(storeIn(dir), "packages", p.Name+"-"+p.ID+"-*", "interface"))
	return len(built) > 0
}

func (s *Schedule) add(name, title string, onTwoCores time.Duration, due bool) {
	s.steps = append(s.steps, step{name: name, title: title, time: onThisMachine(onTwoCores), due: due})
}

// onThisMachine takes a quarter of any step to be work that more cores do not speed up, such as downloading.
func onThisMachine(onTwoCores time.Duration) time.Duration {
	return onTwoCores/4 + onTwoCores*3/4*2/time.Duration(runtime.NumCPU())
}

// Report tells of the step that has the name. Any other line is passed on as it is.
func (s *Schedule) Report(line string) {
	skipped := slices.IndexFunc(s.steps[s.next:], func(later step) bool { return later.name == line })
	if skipped < 0 {
		s.say(line)
		return
	}
	current := s.next + skipped
	for i := s.next; i < current; i++ {
		s.steps[i].due = false
	}
	s.next = current + 1

	// A runtime that was there already, or came from an archive, is loaded with no estimate.
	if line == LoadStep && !s.steps[current-1].due {
		s.steps[current].due = false
		s.say(s.steps[current].title)
		return
	}
	s.steps[current].due = true
	done, timeDone := total(s.steps[:current])
	left, timeLeft := total(s.steps[current:])

	// The pace so far corrects the estimate. The added minute keeps a short first step from swaying it.
	pace := float64(time.Since(s.began)+time.Minute) / float64(timeDone+time.Minute)
	estimate := progress.Roughly(time.Duration(pace * float64(timeLeft)))
	s.say(fmt.Sprintf("%d/%d %s; %s left", done+1, done+left, s.steps[current].title, estimate))
}

// total counts the steps that are due, and adds up their time.
func total(steps []step) (count int, sum time.Duration) {
	for _, s := range steps {
		if s.due {
			count++
			sum += s.time
		}
	}
	return count, sum
}

// Advice says how to get the runtime, and how long that takes with what dir has already.
func (k *Kind) Advice(dir string) string {
	if installedDir != "" {
		return k.installAdvice()
	}
	_, left := total(NewSchedule(dir, k.WithParents(), nil).steps)
	return fmt.Sprintf("run %q, which takes %s", k.command, progress.Roughly(left))
}
