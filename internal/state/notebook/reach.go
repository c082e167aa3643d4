package notebook

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/guest/outline"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// Candidates returns the definitions that the code might refer to, going by its words
// alone, so that the screen can read them beside it.
func (s *Step) Candidates(code string) (names, sources []string) {
	if !s.notebooks.limits.Definitions {
		return nil, nil
	}
	for name := range s.closure(word.FindAllString(code, -1), func(name string) []string { return word.FindAllString(s.State.Variables[name].Source, -1) }) {
		if s.State.Variables[name].Kind == Definition {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		sources = append(sources, s.State.Variables[name].Source)
	}
	return names, sources
}

// closure returns the variables that are named, and all that those need.
func (s *Step) closure(names []string, refers func(definition string) []string) map[string]bool {
	members, reached := map[string][]string{}, map[string]bool{}
	for name, v := range s.State.Variables {
		members[v.Group] = append(members[v.Group], name)
	}
	for i := 0; i < len(names); i++ {
		v, known := s.State.Variables[names[i]]
		if !known || reached[names[i]] {
			continue
		}
		switch reached[names[i]] = true; v.Kind {
		case Definition:
			names = append(names, refers(names[i])...)
		case Data:
			names = append(append(names, members[v.Group]...), s.State.Groups[v.Group].Uses...)
			delete(members, v.Group)
		}
	}
	return reached
}

// Resolve works out what the code needs of earlier steps. It takes the code's sources,
// and the outline of each candidate, and returns the facts of all that will run.
func (s *Step) Resolve(ctx context.Context, code string, sources []outline.Source, candidates map[string][]byte) (policy.Facts, error) {
	imports, written := map[string]string{}, s.State.Written()
	for name, v := range s.State.Variables {
		if v.Kind == Import {
			imports[name] = v.Dotted()
		}
	}
	var failure error
	refers := func(text string, source outline.Source) (names []string) {
		facts, err := outline.Read(ctx, []outline.Source{source})
		if err != nil {
			failure = err
		}
		for _, use := range facts.Free {
			names = append(names, use.Name)
		}
		return append(names, s.byOtherMeans(text, facts)...)
	}
	s.reached = s.closure(refers(code, sources[0]), func(name string) []string {
		return refers(s.State.Variables[name].Source, outline.Source{Program: candidates[name]})
	})
	sources[0].Imports = imports
	for _, name := range slices.Sorted(maps.Keys(s.reached)) {
		switch v := s.State.Variables[name]; {
		case v.Kind == Definition && len(candidates[name]) > 0:
			sources = append(sources, outline.Source{File: "the definition of " + name, Program: candidates[name], Imports: imports})
		case v.Kind == Definition, v.Kind == Left, v.Kind == Import && slices.Contains(written, ModuleOf(strings.ReplaceAll(v.Module, ".", "/")+".py")):
			delete(s.reached, name)
		}
	}
	// A script that a run wrote counts only if it is imported, or it could deny every later step.
	isWritten := func(source outline.Source) bool { return slices.Contains(written, ModuleOf(source.File)) }
	facts, err := outline.Read(ctx, slices.DeleteFunc(slices.Clone(sources), isWritten))
	if slices.ContainsFunc(facts.Imports, func(use policy.Use) bool { return slices.Contains(written, strings.Split(use.Name, ".")[0]) }) || len(facts.Computed) > 0 {
		facts, err = outline.Read(ctx, sources)
	}
	if err == nil {
		err = failure
	}
	s.facts = facts
	return s.withImports(facts), err
}

// byOtherMeans returns the data and imports that code may reach without naming them
// as variables: in a formula, a query or eval, or through globals().
func (s *Step) byOtherMeans(code string, facts policy.Facts) (names []string) {
	has := func(uses []policy.Use, wanted ...string) bool {
		return slices.ContainsFunc(uses, func(use policy.Use) bool { return slices.Contains(wanted, use.Name) })
	}
	if has(facts.Free, "globals", "locals") || strings.Contains(code, "dir()") || strings.Contains(code, "vars()") {
		names = slices.Collect(maps.Keys(s.State.Variables))
	} else if has(facts.Free, "eval", "exec") || has(facts.Attributes, "query", "eval") || strings.Contains(code, "~") {
		names = word.FindAllString(code, -1)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		v := s.State.Variables[name]
		return v.Kind == Definition || len(s.State.Groups[v.Group].Uses) > 0
	})
}

// withImports adds what restoring will import, for the screen and the router.
func (s *Step) withImports(facts policy.Facts) policy.Facts {
	facts.Imports, facts.Members = slices.Clone(facts.Imports), slices.Clone(facts.Members)
	for _, name := range slices.Sorted(maps.Keys(s.reached)) {
		v := s.State.Variables[name]
		use := func(module string) policy.Use {
			return policy.Use{Name: module, File: "the variable " + name, Certain: true}
		}
		if v.Kind == Import {
			facts.Imports = append(facts.Imports, use(v.Module))
		}
		if v.Attribute != "" {
			facts.Members = append(facts.Members, use(v.Dotted()))
		}
		for _, library := range s.State.Groups[v.Group].Needs {
			facts.Imports = append(facts.Imports, use(library))
		}
	}
	for _, submodule := range s.submodules() {
		facts.Imports = append(facts.Imports, policy.Use{Name: submodule, File: "an earlier step"})
	}
	return facts
}

// Revived returns the definitions that the step is given.
func (s *Step) Revived() []string {
	return slices.DeleteFunc(append([]string{}, slices.Sorted(maps.Keys(s.reached))...), func(name string) bool {
		return s.State.Variables[name].Kind != Definition
	})
}

// WhyMissing says why a variable of an earlier step was not there for this one, if it knows.
func (s *Step) WhyMissing(name string) string {
	v, known := s.State.Variables[name]
	switch {
	case s.report != nil && s.report.Failed[name] != "":
		return clip(s.report.Failed[name])
	case !known || s.reached[name]:
		return ""
	case v.Kind == Left:
		return v.Reason
	case v.Kind == Import && slices.Contains(s.State.Written(), strings.Split(v.Module, ".")[0]):
		return importOfWritten
	case v.Kind == Definition && !s.notebooks.limits.Definitions:
		return definitionsOff
	}
	return "only the variables that a step names in its own code are restored"
}
