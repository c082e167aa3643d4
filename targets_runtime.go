package mayfly

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/engines"
	"github.com/mayfly-sandbox/mayfly/internal/guest/wheels"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline/targets"
	"github.com/mayfly-sandbox/mayfly/internal/wasm/cpython"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// runtimeTarget is the wasm engine on a runtime with ported libraries, which is loaded when code first needs it.
func runtimeTarget(
	kind *cpython.Kind, runtimes *wasmRuntimes, logger *slog.Logger, base engines.Info, packages wheels.Set,
) targets.Target {
	dir, _ := cpython.Dir(runtimes.config.Dir) // with no folder, only an embedded runtime is present
	r := &portedRuntime{kind: kind, runtimes: runtimes, dir: dir, logger: logger, base: base, packages: packages}
	r.source = targets.NewRuntime(kind.Title(), r.offer, r.load)

	var preloads []targets.Preload
	for _, set := range librarySets {
		modules := strings.Fields(set.modules)
		if !slices.Contains(kind.Modules(), modules[0]) {
			continue
		}
		load := func(ctx context.Context) (engines.Engine, error) { return r.preload(ctx, set.name) }
		preloads = append(preloads, targets.Preload{
			Modules:    modules,
			Attributes: strings.Fields(set.attributes),
			Source:     targets.NewRuntime(kind.Title(), r.offer, load),
		})
	}
	expected := withModules(base, kind.Modules())
	return targets.Target{
		Target:   policy.Target{Name: kind.Title(), Engine: EngineWasm, Info: expected, Ported: true},
		Source:   r.source,
		Preloads: preloads,
		Hint:     r.hint,
	}
}

// A portedRuntime loads one of the optional runtimes, and its further snapshots.
type portedRuntime struct {
	kind     *cpython.Kind
	runtimes *wasmRuntimes
	dir      string
	logger   *slog.Logger
	base     engines.Info
	packages wheels.Set

	source targets.Source
	loaded wasmEngine // once the source has started
}

func (r *portedRuntime) offer() (engines.Info, bool) {
	return withModules(r.base, r.kind.ModulesIn(r.dir)), r.kind.Present(r.dir)
}

func (r *portedRuntime) load(ctx context.Context) (engines.Engine, error) {
	title := r.kind.Title()
	command := r.kind.Command()
	if r.kind.Outdated(r.dir) {
		r.logger.Warn(fmt.Sprintf("%s is from an earlier release, and has faults that %q corrects", title, command))
	}
	engine, err := r.runtimes.load(ctx, r.kind)
	if err != nil && ctx.Err() == nil {
		r.logger.Warn(fmt.Sprintf("doing without %s: run %q, and restart", title, command), "error", err)
	}
	if err != nil {
		return nil, err
	}
	r.loaded = engine
	return r.packages.AddTo(engine), nil
}

// preload falls back on the runtime's own snapshot, in which code gives the same result.
func (r *portedRuntime) preload(ctx context.Context, libraries string) (engines.Engine, error) {
	plain, err := r.source.Start(ctx, func() {})
	if err != nil {
		return nil, err
	}
	engine, err := r.loaded.Preload(ctx, libraries)
	if err != nil && ctx.Err() == nil {
		r.logger.Warn("each run that makes "+libraries+" will have to import their libraries", "error", err)
		return plain, nil
	}
	if err != nil {
		return nil, err
	}
	return r.packages.AddTo(engine), nil
}

// hint is empty if setting the runtime up would change nothing.
func (r *portedRuntime) hint() string {
	if r.kind.Present(r.dir) && !r.kind.Outdated(r.dir) {
		return ""
	}
	return "To have it with no Docker, " + r.kind.Advice(r.dir) + "."
}

// librarySets are the libraries that have a snapshot of their own, by the wasm engine's name for each set. Code uses a
// set if it imports one of its modules, or names an attribute with which pandas would. The slowest to import is first.
// A runtime has the sets whose first module it has.
var librarySets = []struct{ name, modules, attributes string }{
	{
		name:    "models",
		modules: "sklearn joblib statsmodels patsy formulaic",
	},
	{
		name:       "charts",
		modules:    "matplotlib mpl_toolkits pylab seaborn",
		attributes: "plot plotting hist boxplot background_gradient text_gradient",
	},
	{
		name:       "reports",
		modules:    "docx openpyxl plotly pptx pypdf xlsxwriter",
		attributes: "read_excel to_excel ExcelFile ExcelWriter",
	},
}

func withModules(info engines.Info, modules []string) engines.Info {
	info.Modules = targets.Union(info.Modules, modules)
	info.Packages = targets.Union(info.Packages, modules)
	return info
}
