package notebook

// A kernel closes pyplot's figures at the end of each cell, so a cell that draws starts a new one. A notebook does the
// same. But a kernel gives a blank figure to a cell that only adds a title or saves, which nobody wants. Such a step
// gets the figure that was last open.

import (
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// What the guest is to do with the current figure. Otherwise it keeps the figure, if it has it.
const (
	reopenFigure = "reopen"
	dropFigure   = "drop"
)

const pyplot = "matplotlib.pyplot"

// finishers are the functions of pyplot that add to a chart or put it somewhere.
var finishers = strings.Fields(`
	annotate axhline axhspan axis axvline axvspan box close colorbar figlegend figtext gcf grid legend margins
	minorticks_off minorticks_on savefig show subplots_adjust suptitle text tick_params ticklabel_format tight_layout
	title xlabel xlim xscale xticks ylabel ylim yscale yticks`)

// bystanders are the members of pyplot that neither start a chart nor finish one.
var bystanders = strings.Fields("cm rc rcParams setp style")

// neverDrawing are the modules that draw only through pyplot's functions, or through an attribute that says so.
var neverDrawing = strings.Fields("base64 datetime io math matplotlib numpy os pandas pathlib")

// figureUse says what a step with these facts does with the current figure.
func (s *Step) figureUse(code string, facts policy.Facts) string {
	figure, exists := s.State.Variables[currentFigure]
	if !exists {
		return ""
	}
	var finishes, startsAnother bool
	for _, use := range facts.Members {
		function, ok := strings.CutPrefix(use.Name, pyplot+".")
		if ok && !slices.Contains(bystanders, topModule(function)) {
			isFinisher := slices.Contains(finishers, function)
			finishes = finishes || isFinisher
			startsAnother = startsAnother || !isFinisher
		}
	}

	switch {
	case startsAnother:
		return dropFigure
	case !finishes:
		return ""
	case figure.Kind == Data && (!mayDraw(facts) || s.continuesFigure(code, figure)):
		return reopenFigure
	}
	return dropFigure
}

func mayDraw(facts policy.Facts) bool {
	isUnknown := func(use policy.Use) bool { return !slices.Contains(neverDrawing, topModule(use.Name)) }
	draws := func(use policy.Use) bool {
		return use.Name == "hist" || strings.Contains(use.Name, "plot") && use.Name != "pyplot"
	}
	return slices.ContainsFunc(facts.Imports, isUnknown) || slices.ContainsFunc(facts.Attributes, draws)
}

// continuesFigure reports whether the code uses variables that hold the figure, such as its axes, and assigns none.
func (s *Step) continuesFigure(code string, figure Variable) bool {
	if !s.needed[currentFigure] {
		return false
	}
	for line := range strings.Lines(code) {
		targets, _, assigns := strings.Cut(line, "=")
		if !assigns || strings.Contains(targets, ".") {
			continue
		}
		for name := range words(targets) {
			if s.State.Variables[name].Group == figure.Group {
				return false
			}
		}
	}
	return true
}
