package notebook

// Not all that a notebook keeps has a name in the code. Such things are variables too, so that they are stored,
// measured and rolled back like the rest. Each has a colon in its name, so no code can refer to it.

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
)

const (
	// codePrefix starts the name of a definition that data holds: a closure, or the import of a library's class. The
	// rest of the name is the hash of its source, so it never changes. It lasts while some group uses it.
	codePrefix     = "code:"
	codeHashLength = 20

	// resultPrefix starts the name of a step's last expression. The rest is the step's number.
	resultPrefix = "result:"

	// settingPrefix starts the name of a library's state, such as its seed. Its source is the guest's JSON.
	settingPrefix   = "setting:"
	maxSettingBytes = 64 << 10

	// currentFigure is the figure that pyplot last had open at the end of a step.
	currentFigure = "figure:current"
)

// resultAliases are the names by which code gets the latest results, the latest first.
var resultAliases = []string{"_", "__", "___"}

// settingNames are those of assets/runner/mayfly/_notebook/settings.py.
var settingNames = strings.Fields("decimal matplotlib numpy numpy.random pandas precision random warnings")

func isUnnamed(name string) bool  { return strings.Contains(name, ":") }
func isHeldCode(name string) bool { return strings.HasPrefix(name, codePrefix) }
func isResult(name string) bool   { return strings.HasPrefix(name, resultPrefix) }

func isCodeName(name string) bool {
	hash, ok := strings.CutPrefix(name, codePrefix)
	return ok && len(hash) == codeHashLength && strings.Trim(hash, "0123456789abcdef") == ""
}

func codeName(source string) string { return codePrefix + digest.Text(source)[:codeHashLength] }
func resultName(step int) string    { return resultPrefix + strconv.Itoa(step) }

// results returns the names of the stored results, the latest first.
func (s State) results() []string {
	var names []string
	for name := range s.Variables {
		if isResult(name) {
			names = append(names, name)
		}
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(strings.TrimPrefix(name, resultPrefix))
		return n
	}
	slices.SortFunc(names, func(a, b string) int { return number(b) - number(a) })
	return names
}

// aliases returns the result that each of resultAliases stands for, which is empty if there have been too few. As in
// IPython, a variable of that name comes first.
func (s State) aliases() map[string]string {
	aliases := map[string]string{}
	results := append(s.results(), "", "", "")
	for i, alias := range resultAliases {
		if _, taken := s.Variables[alias]; !taken {
			aliases[alias] = results[i]
		}
	}
	return aliases
}

// settings returns the JSON of each setting, by the guest's name for it.
func (s State) settings() map[string]string {
	settings := map[string]string{}
	for _, name := range settingNames {
		if v := s.Variables[settingPrefix+name]; v.Kind == Setting {
			settings[name] = v.Source
		}
	}
	return settings
}

// Listed returns the variables that a person should be shown, which leaves out results, settings and the figure.
func (s State) Listed() map[string]Variable {
	listed := maps.Clone(s.Variables)
	maps.DeleteFunc(listed, func(name string, _ Variable) bool { return isUnnamed(name) })
	return listed
}

// HeldCode returns the sources of the closures and the imports that a variable's data holds, one after another.
func (s State) HeldCode(v Variable) string {
	var sources strings.Builder
	for _, name := range s.Groups[v.Group].Uses {
		if isHeldCode(name) && sources.Len() < maxSourceBytes {
			sources.WriteString(s.Variables[name].Source)
		}
	}
	return sources.String()
}

// acceptUnnamed is [commit.accept] for a name with a colon.
func (c *commit) acceptUnnamed(name string, v Variable, isCode bool) {
	_, known := c.next.Variables[name]
	isValue := isResult(name) || name == currentFigure
	isExpected := known || name == currentFigure || name == resultName(c.step.Number())

	switch {
	case isHeldCode(name):
		hasRoom := known || len(c.next.Variables) < maxVariables
		if v.Kind == Definition && name == codeName(v.Source) && c.limits.Definitions && hasRoom {
			c.next.Variables[name] = v
		}
	case !isValue || !isExpected:
		c.lose(name, "its name is not that of a variable")
	case isCode && !c.limits.Definitions:
		c.leave(name, reasonDefinitionsOff)
	case v.Kind == Data:
		c.next.Variables[name] = v
	default:
		c.leave(name, v.Reason)
	}
}

func (c *commit) applySettings() {
	for _, name := range settingNames {
		text, changed := c.report.Settings[name]
		if changed && len(text) > maxSettingBytes {
			c.lose("the settings of "+name, "they are too long")
		} else if changed {
			c.next.Variables[settingPrefix+name] = Variable{Kind: Setting, Source: text}
		}
	}
}

// dropOldResults keeps only the results that have an alias.
func (c *commit) dropOldResults() {
	results := c.next.results()
	for _, name := range results[min(len(results), len(resultAliases)):] {
		delete(c.next.Variables, name)
	}
}

// dropUnusedCode removes the held code that no group uses.
func (c *commit) dropUnusedCode() {
	used := map[string]bool{}
	for _, group := range c.next.Groups {
		for _, name := range group.Uses {
			used[name] = true
		}
	}
	maps.DeleteFunc(c.next.Variables, func(name string, _ Variable) bool { return isHeldCode(name) && !used[name] })
}
