package cpython

import (
	"fmt"
	"log"

	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
)

// A FirstStart tells a person why a start that has to compile its runtime takes so long. Other starts are silent.
type FirstStart struct {
	Kind   *Kind
	Logger *log.Logger // nil if nobody is to be told

	// These are nil unless the compiling has been reported.
	step func(title string)
	stop func()
}

// Compiling begins the report, which then shows signs of life until [FirstStart.End].
func (f *FirstStart) Compiling() {
	if f.Logger == nil {
		return
	}
	f.step, f.stop = progress.Start(f.Logger.Printf)
	estimate := progress.Roughly(onThisMachine(f.Kind.loadTime))
	f.step(fmt.Sprintf("Compiling %s for this processor, once, which takes %s", f.Kind.title, estimate))
}

// Booting tells of the step after the compiling, if there was any.
func (f *FirstStart) Booting() {
	if f.step != nil {
		f.step("Starting its Python")
	}
}

// End ends the report, if it has begun.
func (f *FirstStart) End() {
	if f.stop != nil {
		f.stop()
	}
}
