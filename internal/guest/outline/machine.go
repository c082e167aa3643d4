package outline

import (
	"context"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// These bound the host's memory, whatever the outline says.
const (
	maxFacts = 200_000 // facts and variables together
	maxStack = 1 << 22 // more values than the longest code allowed can put in one list

	// maxHeldBytes is for the facts and all values together. A few bytes of outline can make a value of 8 KB.
	maxHeldBytes = 64 << 20
)

// An operand is an entry on the machine's stack.
type operand struct {
	value   value
	keyword string // set if it is a keyword argument of a call
}

// A machine runs the outline of one file.
type machine struct {
	found *findings
	file  string

	// What is learnt about the variables carries over from one pass to the next.
	variables map[string]value
	starred   value // the modules of "from m import *"
	changed   bool  // this pass has learnt something, so another may learn more

	importsByCall  bool // the code calls a function that imports, such as __import__
	reportComputed bool // this is the extra pass that reports imports of computed names

	variableBytes int // in the values of the variables
	stackBytes    int // in the values on the stack

	stack   []operand
	defined map[string]bool // the globals that are sure to be set at this point of the code
	line    int
	nesting int // how many compound statements enclose this point
}

// run makes one pass over the program.
func (m *machine) run(ctx context.Context, program string) error {
	m.popTo(0)
	clear(m.defined)

	for program != "" {
		in, rest, err := decode(program)
		if err != nil {
			return err
		}
		program = rest

		count := in.operandCount()
		if count < 0 || count > len(m.stack) {
			return errMalformed
		}
		if m.holdsTooMuch() {
			return ErrTooIntricate
		}

		m.line = in.line
		m.execute(ctx, in, len(m.stack)-count)
		if err := ctx.Err(); err != nil { // It may have cut the instruction short.
			return err
		}
	}
	return nil
}

func (m *machine) holdsTooMuch() bool {
	return len(m.found.index)+len(m.variables) > maxFacts ||
		len(m.stack) > maxStack ||
		m.found.bytes+m.variableBytes+m.stackBytes > maxHeldBytes
}

func (m *machine) push(v value) {
	m.stack = append(m.stack, operand{value: v})
	m.stackBytes += v.bytes()
}

// popTo leaves so many operands on the stack.
func (m *machine) popTo(size int) {
	for _, popped := range m.stack[size:] {
		m.stackBytes -= popped.value.bytes()
	}
	clear(m.stack[size:]) // Otherwise the array would keep their values alive.
	m.stack = m.stack[:size]
}

// execute carries out an instruction whose operands are on the stack from base on.
func (m *machine) execute(ctx context.Context, in instruction, base int) {
	operands := m.stack[base:]

	switch in.op {
	case opKeyword:
		operands[0].keyword = in.text
	case opBind:
		m.bind(in.text, operands[0].value)
		if in.number == bindsGlobalForCertain {
			m.defined[in.text] = true
		}
	case opDrop:
		m.popTo(base)
	case opNesting:
		m.nesting = in.number
	case opElsewhere:
		clear(m.defined)
		m.nesting = 0
	case opFrom:
		// The module stays on the stack, for the statement's next name.
		m.push(m.importFrom(operands[0].value, in.text))
	default:
		result := m.evaluate(ctx, in, operands)
		m.popTo(base)
		m.push(result)
	}
}

// evaluate returns the result of an instruction that replaces its operands with one value.
func (m *machine) evaluate(ctx context.Context, in instruction, operands []operand) value {
	switch in.op {
	case opName:
		result := m.variable(in.text)
		if !m.defined[in.text] {
			m.record(&m.found.Free, in.text)
		}
		return result
	case opString:
		return only(constant, in.text)
	case opAttribute:
		return m.attribute(operands[0].value, in.text)
	case opIndex:
		return m.item(operands[0].value, operands[1].value)
	case opJoin:
		return combine(ctx, only(constant, ""), operands, value.concat)
	case opEither:
		return combine(ctx, nil, operands, value.or)
	case opCall:
		return m.call(operands[0].value, operands[1:])
	case opImport:
		return m.importStatement(in.text, in.number)
	default: // opUnknown
		return anything
	}
}

// combine adds each operand to the result. There may be millions, so it gives up when the context ends.
func combine(ctx context.Context, result value, operands []operand, add func(value, value) value) value {
	for _, next := range operands {
		if ctx.Err() != nil {
			break
		}
		result = add(result, next.value)
	}
	return result
}

// record adds a use of the name, at the current line, to one of the lists of facts.
func (m *machine) record(list *[]policy.Use, name string) {
	m.found.add(list, policy.Use{
		Name:    name,
		File:    m.file,
		Line:    m.line,
		Certain: m.file == "" && m.nesting == 0,
	})
}

// bind adds to the meanings of a variable.
func (m *machine) bind(name string, assigned value) {
	before := m.variables[name]
	after := before.or(assigned)
	if len(after) <= len(before) {
		return
	}
	m.variables[name] = after
	m.variableBytes += after.bytes() - before.bytes()

	// A variable with no meanings already reads as unknown, so that alone is not news.
	if len(after) > 1 || after[0].kind != unknown {
		m.changed = true
	}
}

// variable returns what reading a name may give.
func (m *machine) variable(name string) value {
	meanings := m.variables[name]
	switch name {
	case "__import__", "getattr", "vars":
		meanings = meanings.or(only(reference, "builtins."+name))
	case "__builtins__":
		// It is the module in __main__, and the module's dictionary elsewhere.
		meanings = meanings.or(value{{kind: reference, text: "builtins"}, {kind: namespace, text: "builtins"}})
	}

	if meanings != nil {
		return meanings
	}
	if m.starred != nil {
		return m.member(m.starred, name)
	}
	return anything
}

// attribute evaluates object.name, and records the attribute's name.
func (m *machine) attribute(object value, name string) value {
	m.record(&m.found.Attributes, name)
	return m.member(object, name)
}

// member evaluates object.name, and records the dotted name of what is reached through a module.
func (m *machine) member(object value, name string) value {
	var result value
	for _, owner := range object {
		switch {
		case name == "__dict__" && owner.kind == reference:
			result = result.or(only(namespace, owner.text))
		case name == "__dict__":
			result = result.or(only(namespace, ""))
		case name == "__getattribute__":
			result = result.or(only(reference, "builtins.object.__getattribute__"))
		case owner.kind == reference && len(owner.text)+len(name) < maxText:
			dotted := owner.text + "." + name
			m.record(&m.found.Members, dotted)
			result = result.or(only(reference, dotted))
		default:
			result = result.or(anything)
		}
	}
	return result
}

// getattr evaluates getattr(object, name), for each string that the name may be.
func (m *machine) getattr(object, names value) value {
	result := anything
	texts, _ := names.constants()
	for _, name := range texts {
		result = result.or(m.attribute(object, name))
	}
	return result
}

// item evaluates container[key].
func (m *machine) item(container, key value) value {
	var result value
	for _, c := range container {
		switch {
		case c.kind == namespace && c.text == "":
			result = result.or(m.getattr(anything, key))
		case c.kind == namespace:
			result = result.or(m.getattr(only(reference, c.text), key))
		case c.kind == reference && c.text == "sys.modules":
			result = result.or(m.importByCall("sys.modules", key, nil))
		case c.kind == constant:
			// It is an item of a list of strings, or else some slice of a string.
			result = result.or(value{c, {kind: unknown}})
		default:
			// A list has the meanings of what it holds, and so its items have the list's.
			result = result.or(value{c})
		}
	}
	return result
}
