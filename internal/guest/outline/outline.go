// Package outline works out the facts of some code from its outline: the program
// for a stack machine that assets/runtime/outline.c makes of CPython's syntax tree.
//
// It follows modules and constant strings through variables, with no regard for
// order or scope, so a variable means everything that is ever assigned to its name.
// The outline comes from the sandbox, and is trusted no more than the code.
package outline

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/mayfly-sandbox/mayfly/policy"
)

const (
	maxPasses = 6       // so many links of a chain of aliases that runs backwards are followed
	maxFacts  = 200_000 // bounds the host's memory, as does
	maxStack  = 1 << 22 // more values than the most code can have in one list
)

// ErrTooIntricate means that the code has too many different names to keep track of.
var ErrTooIntricate = errors.New("the code uses too many different names to be screened")

// A Source is the outline of one file.
type Source struct {
	File    string // empty for the code itself
	Program []byte
	Imports map[string]string // the dotted name of what each variable already is
}

// Read returns the facts of the sources together.
func Read(ctx context.Context, sources []Source) (policy.Facts, error) {
	found := &findings{seen: map[finding]int{}}
	for _, source := range sources {
		m := machine{findings: found, file: source.File, variables: map[string]value{}, defined: map[string]bool{}}
		for name, dotted := range source.Imports {
			m.variables[name] = only(reference, dotted)
		}
		program := string(source.Program)
		for pass, changed := 0, true; changed && pass < maxPasses; pass++ {
			m.changed, m.last = false, false
			if err := m.run(ctx, program); err != nil {
				return policy.Facts{}, err
			}
			changed = m.changed
		}
		if m.imported { // only now is it known which names are not constants
			m.last = true
			if err := m.run(ctx, program); err != nil {
				return policy.Facts{}, err
			}
		}
	}
	return found.Facts, nil
}

type findings struct {
	policy.Facts
	seen map[finding]int // where in its list
}

type finding struct {
	list *[]policy.Use
	name string
}

type operand struct {
	value
	keyword string
}

type machine struct {
	*findings
	file      string
	variables map[string]value
	defined   map[string]bool // for good, by what has been seen of the top level
	starred   value           // the modules of "from m import *"
	stack     []operand

	line, nesting int
	changed       bool // a variable gained a meaning in this pass
	imported      bool // the code calls a function that imports
	last          bool
}

func (m *machine) run(ctx context.Context, program string) error {
	m.stack = m.stack[:0]
	clear(m.defined)
	for steps := 0; program != ""; steps++ {
		in, rest, err := next(program)
		count := in.operands()
		switch {
		case err != nil, count < 0, count > len(m.stack):
			return errMalformed
		case len(m.seen)+len(m.variables) > maxFacts, len(m.stack) > maxStack:
			return ErrTooIntricate
		case steps%1024 == 0 && ctx.Err() != nil:
			return ctx.Err()
		}
		program, m.line = rest, in.line
		m.step(in, len(m.stack)-count)
	}
	return nil
}

// step carries out an instruction whose operands are on the stack from base on.
func (m *machine) step(in instruction, base int) {
	operands, result := m.stack[base:], anything
	switch in.op {
	case opName:
		if result = m.variable(in.text); !m.defined[in.text] {
			m.note(&m.Free, in.text)
		}
	case opString:
		result = only(constant, in.text)
	case opAttribute:
		result = m.attribute(operands[0].value, in.text)
	case opIndex:
		result = m.item(operands[0].value, operands[1].value)
	case opJoin:
		result = only(constant, "")
		for _, part := range operands {
			result = result.join(part.value)
		}
	case opEither:
		result = nil
		for _, choice := range operands {
			result = result.or(choice.value)
		}
	case opCall:
		result = m.call(operands[0].value, operands[1:])
	case opImport:
		result = m.importStatement(in.text, in.number)
	case opFrom:
		result, base = m.from(operands[0].value, in.text), base+1
	case opKeyword:
		operands[0].keyword = in.text
		return
	case opBind:
		if m.bind(in.text, operands[0].value); in.number == 1 {
			m.defined[in.text] = true
		}
		return
	case opDrop:
		m.stack = m.stack[:base]
		return
	case opNesting:
		m.nesting = in.number
		return
	}
	m.stack = append(m.stack[:base], operand{value: result})
}

func (m *machine) note(list *[]policy.Use, name string) {
	use := policy.Use{Name: name, File: m.file, Line: m.line, Certain: m.file == "" && m.nesting == 0}
	i, seen := m.seen[finding{list, name}]
	switch {
	case !seen:
		m.seen[finding{list, name}] = len(*list)
		*list = append(*list, use)
	case use.Certain:
		(*list)[i].Certain = true
	}
}

func (m *machine) bind(name string, v value) {
	before := m.variables[name]
	if after := before.or(v); len(after) > len(before) {
		m.variables[name] = after
		m.changed = m.changed || len(after) > 1 || after[0].kind != unknown
	}
}

func (m *machine) variable(name string) value {
	v := m.variables[name]
	switch name {
	case "__import__", "getattr", "vars":
		v = v.or(only(reference, "builtins."+name))
	case "__builtins__":
		v = v.or(value{{reference, "builtins"}, {namespace, "builtins"}})
	}
	if v == nil && m.starred != nil {
		return m.member(m.starred, name)
	} else if v == nil {
		return anything
	}
	return v
}

func (m *machine) attribute(object value, name string) value {
	m.note(&m.Attributes, name)
	return m.member(object, name)
}

func (m *machine) member(object value, name string) (result value) {
	for _, o := range object {
		switch {
		case name == "__dict__" && o.kind == reference:
			result = result.or(only(namespace, o.text))
		case name == "__dict__":
			result = result.or(only(namespace, ""))
		case name == "__getattribute__":
			result = result.or(only(reference, "builtins.object.__getattribute__"))
		case o.kind == reference && len(o.text)+len(name) < maxText:
			m.note(&m.Members, o.text+"."+name)
			result = result.or(only(reference, o.text+"."+name))
		default:
			result = result.or(anything)
		}
	}
	return result
}

// attributes is getattr.
func (m *machine) attributes(object, names value) value {
	result := anything
	texts, _ := names.constants()
	for _, name := range texts {
		result = result.or(m.attribute(object, name))
	}
	return result
}

func (m *machine) item(container, key value) (result value) {
	for _, c := range container {
		switch {
		case c.kind == namespace && c.text == "":
			result = result.or(m.attributes(anything, key))
		case c.kind == namespace:
			result = result.or(m.attributes(only(reference, c.text), key))
		case c == meaning{reference, "sys.modules"}:
			result = result.or(m.modules("sys.modules", key, nil))
		case c.kind == constant: // a list of strings, or a slice of one
			result = result.or(value{c, {}})
		default: // a list stands for what it holds
			result = result.or(value{c})
		}
	}
	return result
}

func (m *machine) importStatement(name string, level int) value {
	if level > 0 {
		folder := path.Dir(m.file)
		for range min(level-1, len(m.file)) {
			folder = path.Dir(folder)
		}
		if folder == "." { // Python will refuse it
			return anything
		}
		name = strings.TrimSuffix(strings.ReplaceAll(folder, "/", ".")+"."+name, ".")
	}
	top, _, _ := strings.Cut(name, ".")
	m.bind(top, only(reference, top))
	return m.module(name)
}

func (m *machine) module(name string) value {
	m.note(&m.Imports, name)
	return only(reference, name)
}

func (m *machine) from(module value, name string) value {
	if name != "*" {
		return m.attribute(module, name)
	}
	before := len(m.starred)
	m.starred = m.starred.or(module)
	m.changed = m.changed || len(m.starred) > before
	return anything
}
