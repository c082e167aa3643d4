package notebook

import (
	"maps"
	"slices"
)

// A delta says how a state differs from a snapshot.
type delta struct {
	Base   recordName `json:"base"`
	Format int        `json:"format,omitempty"`

	Variables changes[Variable] `json:"variables,omitzero"`
	Groups    changes[Group]    `json:"groups,omitzero"`
	Files     changes[File]     `json:"files,omitzero"`
	Imported  changes[string]   `json:"imported,omitzero"`
	Edited    changes[string]   `json:"edited,omitzero"`

	// These lists are short, so they are here whole.
	Submodules []string `json:"submodules,omitempty"`
	Folders    []string `json:"folders,omitempty"`
}

func newDelta(base *record, state State) *delta {
	old := base.Snapshot
	// A group's key is the hash of its content.
	sameGroup := func(Group, Group) bool { return true }
	return &delta{
		Base:       base.name,
		Format:     state.Format,
		Variables:  compare(old.Variables, state.Variables, equal),
		Groups:     compare(old.Groups, state.Groups, sameGroup),
		Files:      compare(old.Files, state.Files, equal),
		Imported:   compare(old.Imported, state.Imported, equal),
		Edited:     compare(old.Edited, state.Edited, equal),
		Submodules: state.Submodules,
		Folders:    state.Folders,
	}
}

// apply turns a clone of the base into the delta's state.
func (d *delta) apply(state *State) {
	state.Format = d.Format
	d.Variables.apply(state.Variables)
	d.Groups.apply(state.Groups)
	d.Files.apply(state.Files)
	d.Imported.apply(state.Imported)
	d.Edited.apply(state.Edited)
	state.Submodules = slices.Clone(d.Submodules)
	state.Folders = slices.Clone(d.Folders)
}

// changes says how one map differs from another.
type changes[V any] struct {
	Set     map[string]V `json:"set,omitempty"`
	Removed []string     `json:"removed,omitempty"`
}

func equal[V comparable](a, b V) bool { return a == b }

func compare[V any](before, after map[string]V, same func(a, b V) bool) changes[V] {
	var c changes[V]
	for key, value := range after {
		if old, ok := before[key]; ok && same(old, value) {
			continue
		}
		if c.Set == nil {
			c.Set = map[string]V{}
		}
		c.Set[key] = value
	}
	for key := range before {
		if _, ok := after[key]; !ok {
			c.Removed = append(c.Removed, key)
		}
	}
	return c
}

func (c changes[V]) apply(m map[string]V) {
	for _, key := range c.Removed {
		delete(m, key)
	}
	maps.Copy(m, c.Set)
}
