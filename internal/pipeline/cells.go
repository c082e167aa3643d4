package pipeline

// This file answers the questions of a cell's magics. The other end is assets/runner/mayfly/_cells.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline/targets"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// modulesOfDistributions has the distributions that are imported by another name than their own.
var modulesOfDistributions = map[string]string{
	"attrs":                  "attr",
	"beautifulsoup4":         "bs4",
	"biopython":              "Bio",
	"fpdf2":                  "fpdf",
	"matplotlib-base":        "matplotlib",
	"odfpy":                  "odf",
	"opencv-python":          "cv2",
	"opencv-python-headless": "cv2",
	"pdfminer-six":           "pdfminer",
	"pillow":                 "PIL",
	"plotly-express":         "plotly",
	"pycryptodome":           "Crypto",
	"pyjwt":                  "jwt",
	"python-dateutil":        "dateutil",
	"python-docx":            "docx",
	"python-dotenv":          "dotenv",
	"python-pptx":            "pptx",
	"pywavelets":             "pywt",
	"pyyaml":                 "yaml",
	"scikit-image":           "skimage",
	"scikit-learn":           "sklearn",
	"tzdata":                 "zoneinfo",
	"umap-learn":             "umap",
}

// tooling is what code installs in order to install or to display, and never imports. mayfly does their work.
var tooling = strings.Fields("ipykernel jupyter matplotlib-inline nbformat notebook pip setuptools uv wheel")

var distributionName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,99}$`)

// decodeDistributions takes names that are separated by spaces.
func decodeDistributions(request []byte) ([]string, error) {
	names := strings.Fields(string(request))
	for _, name := range names {
		if !distributionName.MatchString(name) {
			return nil, errors.New("that is not the name of a package")
		}
	}
	return names, nil
}

// install installs nothing, and moves the code nowhere. It refuses, with advice, unless some target has each package.
func (c *conversation) install(ctx context.Context, distributions []string) ([]byte, error) {
	inWheels := c.pipeline.Wheels.Distributions()
	var missing []string
	for _, name := range distributions {
		normal := wheels.Normalize(name)
		if inWheels[normal] || slices.Contains(tooling, normal) || slices.Contains(missing, name) {
			continue
		}
		if !c.anyTargetHas(ctx, moduleOf(normal)) {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return nil, errors.New(c.adviceOnMissing(ctx, missing))
	}
	return nil, nil
}

// moduleOf may be wrong in the case of its letters.
func moduleOf(distribution string) string {
	if module, ok := modulesOfDistributions[distribution]; ok {
		return module
	}
	return strings.ReplaceAll(distribution, "-", "_")
}

// anyTargetHas checks only the targets that may have the module, cheapest first.
func (c *conversation) anyTargetHas(ctx context.Context, module string) bool {
	hasModule := func(target policy.Target) bool {
		isModule := func(name string) bool { return strings.EqualFold(name, module) }
		return slices.ContainsFunc(target.Info.Modules, isModule)
	}
	for i, target := range c.plan.targets {
		if !hasModule(target) && !target.Extensible {
			continue
		}
		checked := c.checkedTarget(ctx, i)
		if checked.Availability == policy.Available && hasModule(checked) {
			return true
		}
	}
	return false
}

// checkedTarget finds out whether a target is available, once in a run. That is not the code's time.
func (c *conversation) checkedTarget(ctx context.Context, index int) policy.Target {
	if c.plan.targets[index].Availability != policy.Unchecked {
		return c.plan.targets[index]
	}
	resume := c.run.clock.pause()
	defer resume()
	info, err := c.pipeline.check(ctx, index, func() {})
	if err != nil {
		c.plan = c.plan.withUnavailable(index, err)
	} else {
		c.plan = c.plan.withAvailable(index, info)
	}
	return c.plan.targets[index]
}

func (c *conversation) adviceOnMissing(ctx context.Context, missing []string) string {
	var packages []string
	for i := range c.plan.targets {
		if target := c.checkedTarget(ctx, i); target.Availability == policy.Available {
			packages = targets.Union(packages, target.Info.Packages)
		}
	}
	message := fmt.Sprintf("the sandbox lacks %s. Nothing can be installed, so remove that from the code. There is %s.",
		strings.Join(missing, ", "), describePackages(packages))

	var remedies []string
	for _, name := range missing {
		remedy := c.remedyFor(moduleOf(wheels.Normalize(name)))
		if !slices.Contains(remedies, remedy) {
			remedies = append(remedies, remedy)
		}
	}
	return message + " " + strings.Join(remedies, " ")
}

// remedyFor says what the operator can do to have a module.
func (c *conversation) remedyFor(module string) string {
	if hint := c.pipeline.Targets.Hint(module); hint != "" {
		return fmt.Sprintf("The operator can add %s. %s", module, hint)
	}
	for _, target := range c.plan.targets {
		if target.Availability == policy.Unavailable && slices.Contains(target.Info.Modules, module) {
			return fmt.Sprintf("The operator can set up %s, which has %s: %v.", target.Name, module, target.Problem)
		}
	}
	return `The operator can add a pure-Python wheel with the setting runtime.wheels, ` +
		`or any package with "mayfly image build --package NAME".`
}

// variables returns the type of each variable that the step was not given.
func (s *step) variables(context.Context, []byte) ([]byte, error) {
	return json.Marshal(s.Unrestored())
}
