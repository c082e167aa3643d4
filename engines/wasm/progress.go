package wasm

import (
	"fmt"
	"log"

	"github.com/mayfly-sandbox/mayfly/internal/build/progress"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
)

// A firstStart tells a person why a start that has to compile its runtime takes so long. Other starts are silent.
type firstStart struct {
	logger *log.Logger // nil if nobody is to be told
	kind   *cpython.Kind

	// These are nil unless the compiling has been reported.
	step func(title string)
	stop func()
}

func (f *firstStart) compiling() {
	if f.logger == nil {
		return
	}
	f.step, f.stop = progress.Start(f.logger.Printf)
	estimate := progress.Roughly(f.kind.LoadTime())
	f.step(fmt.Sprintf("Compiling %s for this processor, once, which takes %s", f.kind.Title(), estimate))
}

func (f *firstStart) booting() {
	if f.step != nil {
		f.step("Starting its Python")
	}
}

func (f *firstStart) end() {
	if f.stop != nil {
		f.stop()
	}
}
