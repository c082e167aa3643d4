package notebook

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// A plan tells the guest what to restore. None of its lists is nil.
//
// A cluster's worker may have an older runner than its server, so a field must keep its meaning, and an older runner
// must be able to ignore a new one.
type plan struct {
	Imports     map[string][2]string `json:"imports"` // a module, and an attribute of it or nothing
	Submodules  []string             `json:"submodules"`
	Definitions map[string]string    `json:"definitions"` // their sources
	Groups      []*plannedGroup      `json:"groups"`
	Parts       map[string]int64     `json:"parts"`   // their sizes
	Modules     []string             `json:"modules"` // that the code imports
	Files       []string             `json:"files"`
	Folders     []string             `json:"folders"`
	Written     []string             `json:"written"` // the modules of files that runs wrote
	Blocked     []string             `json:"blocked"` // those of them that must not be imported

	Format   int               `json:"format"`   // of the state that the report will go into
	Code     bool              `json:"code"`     // the data may hold code
	Settings map[string]string `json:"settings"` // their JSON
	Results  map[string]string `json:"results"`  // the variable that "_" stands for, and so on, if the code wants it
	Result   string            `json:"result"`   // the name for this step's
	Figure   string            `json:"figure"`
}

type plannedGroup struct {
	Names  []string `json:"names"`            // the variables that it has the values of
	States []string `json:"states,omitempty"` // the definitions that it has the defaults and attributes of
	Data   string   `json:"data"`
	Uses   []string `json:"uses"`
}

func notNil(list []string) []string {
	if list == nil {
		return []string{}
	}
	return list
}

// Restore returns the JSON that tells the guest which variables to restore. A run that moves to another target asks
// again, so Restore also forgets all that an earlier guest sent.
func (s *Step) Restore() ([]byte, error) {
	s.parts = newParts{bytesLeft: s.maxPartBytes, finished: map[string][]byte{}}
	s.report = nil
	return json.Marshal(s.plan())
}

func (s *Step) plan() plan {
	p := plan{
		Imports:     map[string][2]string{},
		Submodules:  s.neededSubmodules(),
		Definitions: map[string]string{},
		Groups:      []*plannedGroup{},
		Parts:       map[string]int64{},
		Modules:     []string{},
		Files:       notNil(s.files),
		Folders:     notNil(s.State.Folders),
		Written:     notNil(sortedKeys(s.State.writtenModules())),
		Blocked:     notNil(s.blockedModules),
		Format:      format,
		Code:        s.notebooks.limits.Definitions,
		Settings:    s.State.settings(),
		Results:     s.State.aliases(),
		Result:      resultName(s.Number()),
		Figure:      s.figure,
	}
	maps.DeleteFunc(p.Results, func(_, name string) bool { return !s.asked[name] })
	for _, use := range s.facts.Imports {
		p.Modules = append(p.Modules, use.Name)
	}

	planned := map[string]*plannedGroup{}
	planGroup := func(id string) *plannedGroup {
		if planned[id] == nil {
			group := s.State.Groups[id]
			planned[id] = &plannedGroup{Names: []string{}, Data: group.Data, Uses: notNil(group.Uses)}
			p.Groups = append(p.Groups, planned[id])
			maps.Copy(p.Parts, group.Parts)
		}
		return planned[id]
	}
	for _, name := range sortedKeys(s.needed) {
		v := s.State.Variables[name]
		switch v.Kind {
		case Import:
			p.Imports[name] = [2]string{v.Module, v.Attribute}
		case Data:
			group := planGroup(v.Group)
			group.Names = append(group.Names, name)
		case Definition:
			p.Definitions[name] = v.Source
			if v.Group != "" {
				group := planGroup(v.Group)
				group.States = append(group.States, name)
			}
		}
	}
	return p
}

// neededSubmodules returns the submodules that earlier steps imported, and that the code uses through a module which
// is restored for it.
func (s *Step) neededSubmodules() []string {
	var modules []string
	for name := range s.needed {
		if v := s.State.Variables[name]; v.Kind == Import && v.Attribute == "" {
			modules = append(modules, v.Module)
		}
	}

	needed := []string{}
	for _, submodule := range s.State.Submodules {
		isAbove := func(module string) bool { return strings.HasPrefix(submodule, module+".") }
		if slices.ContainsFunc(modules, isAbove) && mentions(s.facts.Members, submodule) {
			needed = append(needed, submodule)
		}
	}
	return needed
}

// mentions reports whether any of the uses is of one of the names.
func mentions(uses []policy.Use, names ...string) bool {
	return slices.ContainsFunc(uses, func(use policy.Use) bool { return slices.Contains(names, use.Name) })
}
