package notebook

// A step is given only the variables that its code needs. Finding them takes two passes, because only the guest can
// parse Python. Candidates goes by words, and finds too many definitions. The guest then sends an outline of each, and
// Resolve goes by those.

import (
	"context"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/guest/outline"
	"github.com/mayfly-sandbox/mayfly/policy"
)

// A closure is a set of variables, which grows to hold all that they need.
type closure struct {
	state   State
	members map[string][]string // of the groups that have not been added yet
	aliases map[string]string
	asked   map[string]bool // the results that have been added by their aliases
	found   map[string]bool
	pending []string // are found, but what they need is not
}

func newClosure(state State) *closure {
	return &closure{
		state:   state,
		members: state.members(),
		aliases: state.aliases(),
		asked:   map[string]bool{},
		found:   map[string]bool{},
	}
}

// add ignores a name that is not a variable's.
func (c *closure) add(names iter.Seq[string]) {
	for name := range names {
		if result, isAlias := c.aliases[name]; isAlias {
			name = result
			c.asked[name] = true
		}
		if _, known := c.state.Variables[name]; known && !c.found[name] {
			c.found[name] = true
			c.pending = append(c.pending, name)
		}
	}
}

// addWords adds all that a text could want.
func (c *closure) addWords(text string) {
	c.add(words(text))
	if _, exists := c.state.Variables[currentFigure]; !exists {
		return
	}
	for word := range words(text) {
		if slices.Contains(finishers, word) {
			c.add(slices.Values([]string{currentFigure}))
			return
		}
	}
}

// definitions adds the groups of the variables that are found, and yields each definition among them. The caller adds
// what that refers to, and the iteration ends when nothing more is found.
func (c *closure) definitions() iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(c.pending) > 0 {
			name := c.pending[0]
			c.pending = c.pending[1:]
			v := c.state.Variables[name]
			if members, ok := c.members[v.Group]; ok {
				delete(c.members, v.Group)
				c.add(slices.Values(members))
				c.add(slices.Values(c.state.Groups[v.Group].Uses))
			}
			if v.Kind == Definition && !yield(name) {
				return
			}
		}
	}
}

// Candidates returns the definitions that the code might refer to, going by its words alone, and their sources.
func (s *Step) Candidates(code string) (names, sources []string) {
	if !s.notebooks.limits.Definitions {
		return nil, nil
	}
	c := newClosure(s.State)
	c.addWords(code)
	for name := range c.definitions() {
		names = append(names, name)
		c.addWords(s.State.Variables[name].Source)
	}

	slices.Sort(names)
	for _, name := range names {
		sources = append(sources, s.State.Variables[name].Source)
	}
	return names, sources
}

// Resolve works out what the code needs of earlier steps, and returns the facts of all that will run. The sources are
// the outlines of the code, which comes first, and of its files. The candidates are the outlines of those definitions.
func (s *Step) Resolve(
	ctx context.Context, code string, sources []outline.Source, candidates map[string][]byte,
) (policy.Facts, error) {
	f := &finder{closure: newClosure(s.State)}
	if err := f.addReferences(ctx, code, sources[0]); err != nil {
		return policy.Facts{}, err
	}
	facts, err := s.resolveFound(ctx, f, sources, candidates)
	if err != nil {
		return policy.Facts{}, err
	}

	s.figure = s.figureUse(code, facts)
	if s.figure != reopenFigure {
		return facts, nil
	}
	f.asked[currentFigure] = true
	f.add(slices.Values([]string{currentFigure}))
	return s.resolveFound(ctx, f, sources, candidates)
}

// resolveFound is [Step.Resolve] for the variables that have been found, and all that those need.
func (s *Step) resolveFound(
	ctx context.Context, f *finder, sources []outline.Source, candidates map[string][]byte,
) (policy.Facts, error) {
	for name := range f.definitions() {
		source := outline.Source{Program: candidates[name]}
		if err := f.addReferences(ctx, s.State.Variables[name].Source, source); err != nil {
			return policy.Facts{}, err
		}
	}

	imports := s.importedNames()
	written := s.State.writtenModules()
	sources = slices.Clone(sources)
	sources[0].Imports = imports
	s.needed = map[string]bool{}
	s.asked = f.asked
	for _, name := range sortedKeys(f.found) {
		v := s.State.Variables[name]
		switch {
		case v.Kind == Data, v.Kind == Import && !written[topModule(v.Module)]:
			s.needed[name] = true
		case v.Kind == Definition && len(candidates[name]) > 0: // one that has no outline cannot be screened
			s.needed[name] = true
			source := outline.Source{File: describeDefinition(name), Program: candidates[name], Imports: imports}
			sources = append(sources, source)
		}
	}

	var err error
	s.facts, err = readFacts(ctx, sources, written)
	if err != nil {
		return policy.Facts{}, err
	}
	return s.factsWithRestoring(), nil
}

func describeDefinition(name string) string {
	if isHeldCode(name) {
		return "the code that a variable holds"
	}
	return "the definition of " + name
}

// importedNames returns the dotted name that each import stands for.
func (s *Step) importedNames() map[string]string {
	imports := map[string]string{}
	for name, v := range s.State.Variables {
		if v.Kind == Import {
			imports[name] = v.Dotted()
		}
	}
	return imports
}

// A finder adds to a closure what pieces of code refer to.
type finder struct {
	*closure
	inert    map[string]bool // the variables whose restoring runs no definition; nil until it is needed
	addedAll bool            // all of those have been added
}

func (f *finder) addReferences(ctx context.Context, code string, source outline.Source) error {
	facts, err := outline.Read(ctx, []outline.Source{source})
	if err != nil {
		return err
	}
	names := make([]string, len(facts.Free))
	for i, use := range facts.Free {
		names[i] = use.Name
	}
	f.add(slices.Values(names))
	f.add(calledInFormulas(code))

	// Code can also get at a variable without naming it as one. It is then given only what is inert.
	switch {
	case f.addedAll:
	case listsVariables(code, facts):
		f.addedAll = true
		f.addInert(slices.Values(sortedKeys(f.state.Variables)))
	case evaluatesText(code, facts):
		f.addInert(words(code))
	}
	return nil
}

var (
	formula = regexp.MustCompile(`"[^"\n]*~[^"\n]*"|'[^'\n]*~[^'\n]*'`)
	call    = regexp.MustCompile(`(\w+)\(`)
)

// calledInFormulas yields the functions that models' formulas call, such as f in "y ~ f(x)".
func calledInFormulas(code string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !strings.Contains(code, "~") {
			return
		}
		for _, text := range formula.FindAllString(code, -1) {
			for _, match := range call.FindAllStringSubmatch(text, -1) {
				if !yield(match[1]) {
					return
				}
			}
		}
	}
}

func listsVariables(code string, facts policy.Facts) bool {
	return mentions(facts.Free, "globals", "locals") ||
		strings.Contains(code, "dir()") ||
		strings.Contains(code, "vars()")
}

// evaluatesText reports whether the code may have names in its strings: for eval, a query, or a model's formula.
func evaluatesText(code string, facts policy.Facts) bool {
	return mentions(facts.Free, "eval", "exec") ||
		mentions(facts.Attributes, "query", "eval") ||
		strings.Contains(code, "~")
}

func (f *finder) addInert(names iter.Seq[string]) {
	if f.inert == nil {
		f.inert = f.state.inertVariables()
	}
	f.add(func(yield func(string) bool) {
		for name := range names {
			if f.inert[name] && !yield(name) {
				return
			}
		}
	})
}

// inertVariables returns the variables that can be restored without any definition.
func (s State) inertVariables() map[string]bool {
	sharedWithDefinition := map[string]bool{}
	for _, v := range s.Variables {
		if v.Kind == Definition && v.Group != "" {
			sharedWithDefinition[v.Group] = true
		}
	}
	inert := map[string]bool{}
	for name, v := range s.Variables {
		isVariable := v.Kind != Definition && !isUnnamed(name)
		inert[name] = isVariable && len(s.Groups[v.Group].Uses) == 0 && !sharedWithDefinition[v.Group]
	}
	for alias, name := range s.aliases() {
		group := s.Variables[name].Group
		inert[alias] = len(s.Groups[group].Uses) == 0 && !sharedWithDefinition[group]
	}
	return inert
}

// readFacts counts the files that runs wrote only if the code may import one. Otherwise a script that was written for
// the user could get every later step denied.
func readFacts(ctx context.Context, sources []outline.Source, written map[string]bool) (policy.Facts, error) {
	isWritten := func(source outline.Source) bool { return written[moduleOfFile(source.File)] }
	facts, err := outline.Read(ctx, slices.DeleteFunc(slices.Clone(sources), isWritten))
	if err != nil {
		return policy.Facts{}, err
	}
	importsWritten := func(use policy.Use) bool { return written[topModule(use.Name)] }
	if len(facts.Computed) > 0 || slices.ContainsFunc(facts.Imports, importsWritten) {
		return outline.Read(ctx, sources)
	}
	return facts, nil
}

// factsWithRestoring returns the step's facts with what restoring will import, for the screen and the router.
func (s *Step) factsWithRestoring() policy.Facts {
	facts := s.facts
	facts.Imports = slices.Clone(facts.Imports)
	facts.Members = slices.Clone(facts.Members)
	for _, name := range sortedKeys(s.needed) {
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
	for _, submodule := range s.neededSubmodules() {
		facts.Imports = append(facts.Imports, policy.Use{Name: submodule, File: "an earlier step"})
	}
	return facts
}
