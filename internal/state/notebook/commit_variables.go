package notebook

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
)

const (
	maxVariables   = 5000
	maxImported    = 2 * maxVariables // names whose earlier import is remembered
	maxSubmodules  = 200
	maxUses        = 1000 // definitions that one group refers to
	maxSourceBytes = 256 << 10
	groupIDLength  = 20

	reasonDefinitionsOff = "definitions are not carried (notebooks.definitions)"
	reasonImportsWritten = "it imports a file that a run wrote: import that again if you trust it"
)

// libraries are all that restoring data may import.
var libraries = []string{"numpy", "pandas", "pytz", "scipy", "sklearn", "statsmodels"}

func (c *commit) applyVariables() {
	for _, name := range c.report.Gone {
		delete(c.next.Variables, name)
	}
	if c.step.figure != "" {
		delete(c.next.Variables, currentFigure)
	}
	written := c.next.writtenModules()
	for _, name := range sortedKeys(c.report.Variables) {
		v := checkVariable(c.report.Variables[name], written)
		c.accept(name, v, v.Kind != Left)
	}
	for _, group := range c.report.Groups {
		c.applyGroup(group)
	}
	c.noteSubmodules()
}

// checkVariable returns an import or a definition with only the fields of its kind. It makes anything else Left.
func checkVariable(v Variable, written map[string]bool) Variable {
	switch {
	case v.Kind == Import && written[topModule(v.Module)]:
		return Variable{Kind: Left, Reason: reasonImportsWritten}
	case v.Kind == Import && isDottedName(v.Module) && isDottedName(v.Dotted()):
		return Variable{Kind: Import, Module: v.Module, Attribute: v.Attribute}
	case v.Kind == Definition && isSource(v.Source):
		return Variable{Kind: Definition, Type: clip(v.Type), Source: v.Source}
	}
	return Variable{Kind: Left, Reason: cmp.Or(v.Reason, "it is too long")}
}

// isSource refuses a NUL, which separates the sources that a guest is sent.
func isSource(text string) bool {
	return text != "" && len(text) <= maxSourceBytes && !strings.Contains(text, "\x00")
}

// accept puts a variable in the next state, if the rules allow it. isCode says that using the variable can run code of
// the guest's choice, as an import, a definition and an instance of a definition can.
func (c *commit) accept(name string, v Variable, isCode bool) {
	if isUnnamed(name) {
		c.acceptUnnamed(name, v, isCode)
		return
	}
	if !isVariableName(name) {
		c.lose(name, "its name is not that of a variable")
		return
	}
	if isBuiltinOfIPython(name, v) {
		delete(c.next.Variables, name)
		return
	}
	old, known := c.next.Variables[name]
	if !known && len(c.next.Variables) >= maxVariables {
		c.lose(name, "the notebook has too many variables")
		return
	}
	if reason := c.whyShadows(name, v); isCode && reason != "" {
		c.lose(name, reason)
		if old.Kind != Import {
			delete(c.next.Variables, name)
		}
		return
	}

	switch {
	case isCode && v.Kind != Import && !c.limits.Definitions:
		c.leave(name, reasonDefinitionsOff)
	case v.Kind == Left:
		c.leave(name, v.Reason)
	default:
		c.next.Variables[name] = v
		if v.Kind == Import && len(c.next.Imported) < maxImported {
			c.next.Imported[name] = v.Dotted()
		}
	}
}

// whyShadows says how innocent code that uses the name could mean something else by it. It returns nothing if not.
func (c *commit) whyShadows(name string, v Variable) string {
	if isBuiltin(name) {
		return "it would stand in for the builtin of that name, which later steps get instead"
	}
	earlier, imported := c.next.Imported[name]
	if !imported {
		return ""
	}
	// "import datetime" and "from datetime import datetime" may follow each other.
	dotted := v.Dotted()
	if v.Kind == Import && (dotted == earlier || dotted == earlier+"."+name || earlier == dotted+"."+name) {
		return ""
	}
	return "it would stand in for the earlier import of " + earlier
}

func (c *commit) applyGroup(reported ReportedGroup) {
	if len(reported.Types) == 0 && len(reported.States) == 0 {
		return
	}
	group, ok := c.checkGroup(reported)
	if !ok {
		for _, name := range slices.Concat(sortedKeys(reported.Types), reported.States) {
			c.accept(name, Variable{Kind: Left, Reason: c.tooBig}, false)
		}
		return
	}

	id := group.id()
	c.next.Groups[id] = group
	c.reportedGroups[id] = true
	for _, name := range sortedKeys(reported.Types) {
		c.accept(name, Variable{Kind: Data, Type: clip(reported.Types[name]), Group: id}, len(group.Uses) > 0)
	}
	for _, name := range reported.States {
		if v := c.next.Variables[name]; v.Kind == Definition && !isHeldCode(name) {
			v.Group = id
			c.next.Variables[name] = v
		}
	}
}

// checkGroup is not ok if the group refers to a part that the host does not have, or to what cannot be a definition.
func (c *commit) checkGroup(reported ReportedGroup) (_ Group, ok bool) {
	group := Group{Data: reported.Data}
	for _, library := range libraries {
		if slices.Contains(reported.Needs, library) {
			group.Needs = append(group.Needs, library)
		}
	}

	group.Uses = slices.Compact(slices.Sorted(slices.Values(reported.Uses)))
	badName := func(name string) bool { return !isVariableName(name) && !isCodeName(name) }
	if len(group.Uses) > maxUses || slices.ContainsFunc(group.Uses, badName) {
		return Group{}, false
	}
	group.Uses = slices.Clone(group.Uses) // without the space of the duplicates

	for _, hash := range reported.Parts {
		size, exists := c.partSize(hash)
		if !exists {
			return Group{}, false
		}
		if group.Parts == nil {
			group.Parts = map[string]int64{}
		}
		group.Parts[hash] = size
	}
	return group, true
}

func (c *commit) partSize(hash string) (size int64, exists bool) {
	if part, isNew := c.step.parts.finished[hash]; isNew {
		return int64(len(part)), true
	}
	size, exists = c.step.storedBlobs[hash]
	return size, exists
}

// id hashes all of a group. No list has a line break, so no two groups give the same text.
func (g Group) id() string {
	fields := []string{
		digest.Text(g.Data),
		strings.Join(g.Needs, " "),
		strings.Join(g.Uses, " "),
		strings.Join(sortedKeys(g.Parts), " "),
	}
	return digest.Text(strings.Join(fields, "\n"))[:groupIDLength]
}

// noteSubmodules remembers each "import a.b", because restoring the name a does not import a.b.
func (c *commit) noteSubmodules() {
	for _, use := range c.step.facts.Imports {
		if len(c.next.Submodules) >= maxSubmodules {
			return
		}
		if strings.Contains(use.Name, ".") && isDottedName(use.Name) && !slices.Contains(c.next.Submodules, use.Name) {
			c.next.Submodules = append(c.next.Submodules, use.Name)
		}
	}
}

// leaveOutdated leaves behind the variables that hold a definition which this step has replaced or lost, such as the
// instances and subclasses of a class. They refer to it by name, and would otherwise come back with the new one. It
// also removes the groups that have no variables left, and the code that only those held.
func (c *commit) leaveOutdated() {
	members := c.next.members()
	maps.DeleteFunc(c.next.Groups, func(id string, _ Group) bool { return members[id] == nil })
	users := map[string][]string{} // the groups that use each definition
	for id, group := range c.next.Groups {
		for _, name := range group.Uses {
			users[name] = append(users[name], id)
		}
	}

	pending := sortedKeys(users)
	for len(pending) > 0 {
		definition := pending[0]
		pending = pending[1:]
		for _, id := range users[definition] {
			if _, exists := c.next.Groups[id]; !exists || !c.isOutdated(id, definition) {
				continue
			}
			delete(c.next.Groups, id)
			for _, name := range members[id] {
				c.leave(name, whyOutdated(definition))
				pending = append(pending, name) // it may be a definition that others hold
			}
		}
	}
	c.dropUnusedCode()
}

func whyOutdated(definition string) string {
	if isHeldCode(definition) {
		return "it holds code that the notebook has no room for"
	}
	return "it holds a definition of " + definition + " that has been replaced, or is not carried"
}

func (c *commit) isOutdated(group, definition string) bool {
	now := c.next.Variables[definition]
	if now.Kind != Definition {
		return true
	}
	return !c.reportedGroups[group] && now.Source != c.step.State.Variables[definition].Source
}
