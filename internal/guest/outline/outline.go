// Package outline works out the facts of some code, such as what it imports, from the
// code's outline. An outline is a program for a small stack machine, which outline.c in
// the base runtime's recipe makes of CPython's syntax tree. This package is that machine.
//
// It follows modules and constant strings through variables, with no regard for
// order or scope, so a variable means everything that is ever assigned to its name.
// The outline comes from the sandbox, and is trusted no more than the code.
package outline

import (
	"context"
	"errors"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// ErrTooIntricate means that the code has too many different names to keep track of.
var ErrTooIntricate = errors.New("the code uses too many different names to be screened")

// A Source is the outline of one file.
type Source struct {
	File    string // empty for the code itself
	Program []byte
	Imports map[string]string // for each variable that already holds a module or a member, its dotted name
}

// Read returns the facts of the sources together.
func Read(ctx context.Context, sources []Source) (policy.Facts, error) {
	found := &findings{index: map[findingKey]int{}}
	for _, source := range sources {
		if err := analyse(ctx, source, found); err != nil {
			return policy.Facts{}, err
		}
	}
	return found.Facts, nil
}

// maxPasses bounds how often one program is run to learn what its variables mean. A
// variable may be used above its assignment, and each pass follows one more such link.
const maxPasses = 6

// analyse adds the facts of one source to found.
func analyse(ctx context.Context, source Source, found *findings) error {
	m := machine{
		found:     found,
		file:      source.File,
		variables: map[string]value{},
		defined:   map[string]bool{},
	}
	for name, dotted := range source.Imports {
		m.variables[name] = only(reference, dotted)
	}
	program := string(source.Program)

	for range maxPasses {
		m.changed = false
		if err := m.run(ctx, program); err != nil {
			return err
		}
		if !m.changed {
			break
		}
	}
	if !m.importsByCall {
		return nil
	}

	// Only now that the variables have all their meanings can an import of a computed
	// name be told from an import of a constant.
	m.reportComputed = true
	return m.run(ctx, program)
}

// findings are the facts so far, with each name once in each list.
type findings struct {
	policy.Facts
	index map[findingKey]int // the position of each name in its list
	bytes int                // about how much memory they take
}

type findingKey struct {
	list *[]policy.Use
	name string
}

// bytesPerFact is about what a fact takes in its list and in the index, apart from its name.
const bytesPerFact = 128

// add puts a use in one of the lists. A name keeps the place of its first use, and is
// certain if any of its uses is.
func (f *findings) add(list *[]policy.Use, use policy.Use) {
	key := findingKey{list: list, name: use.Name}
	i, seen := f.index[key]
	if !seen {
		f.index[key] = len(*list)
		*list = append(*list, use)
		f.bytes += bytesPerFact + len(use.Name)
		return
	}
	if use.Certain {
		(*list)[i].Certain = true
	}
}
