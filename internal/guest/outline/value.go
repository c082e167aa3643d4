package outline

import "slices"

const (
	maxMeanings = 32
	maxText     = 256
)

type kind byte

const (
	unknown   kind = iota
	constant       // a string; text is its content
	reference      // a module or something in one; text is its dotted name
	namespace      // an object's __dict__; text is the object's dotted name, if it has one
)

type meaning struct {
	kind kind
	text string
}

// A value is everything that an expression may be. It is never changed in place.
type value []meaning

var anything = value{{}}

func only(kind kind, text string) value {
	if len(text) > maxText {
		return anything
	}
	return value{{kind, text}}
}

// or returns the union, in which the meanings past a limit become unknown.
func (v value) or(other value) value {
	if len(v) == 0 {
		return other
	}
	for _, m := range other {
		if len(v) >= maxMeanings && !slices.Contains(v, m) {
			m = meaning{}
		}
		if !slices.Contains(v, m) {
			v = append(slices.Clip(v), m)
		}
	}
	return v
}

// constants returns the strings that it may be, and whether it can be nothing else.
func (v value) constants() (texts []string, complete bool) {
	for _, m := range v {
		if m.kind == constant {
			texts = append(texts, m.text)
		}
	}
	return texts, len(texts) == len(v) && len(v) > 0
}

// join concatenates.
func (v value) join(other value) (joined value) {
	heads, allHeads := v.constants()
	tails, allTails := other.constants()
	if !allHeads || !allTails || len(heads)*len(tails) > maxMeanings {
		joined = anything
	}
	for i := range min(len(heads)*len(tails), maxMeanings) {
		joined = joined.or(only(constant, heads[i/len(tails)]+tails[i%len(tails)]))
	}
	return joined
}
