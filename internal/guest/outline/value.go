package outline

import "slices"

// Past these limits the machine stops keeping track, and takes a meaning to be unknown.
const (
	maxMeanings = 32  // in one value
	maxText     = 256 // bytes in one string or dotted name
)

type kind byte

const (
	unknown   kind = iota
	constant       // a string; text is its content
	reference      // a module or something in one; text is its dotted name
	namespace      // an object's __dict__; text is the object's dotted name, if it has one
)

// A meaning is one thing that an expression may be.
type meaning struct {
	kind kind
	text string
}

// A value is the set of everything that an expression may be. It is never changed in
// place, so values can share their memory.
type value []meaning

// anything is the value of an expression about which nothing is known.
var anything = value{{kind: unknown}}

// only returns a value that has one meaning.
func only(kind kind, text string) value {
	if len(text) > maxText {
		return anything
	}
	return value{{kind: kind, text: text}}
}

// bytes is about how much memory the value keeps. What it shares with other values is counted again.
func (v value) bytes() int {
	const perMeaning = 24
	if len(v) == 1 && v[0].kind == unknown { // Nearly all of these are the one named anything.
		return 0
	}
	total := 0
	for _, m := range v {
		total += perMeaning + len(m.text)
	}
	return total
}

// or returns the union of two values, in which the meanings past the limit become unknown.
func (v value) or(other value) value {
	if len(v) == 0 {
		return other
	}
	for _, m := range other {
		if len(v) >= maxMeanings && !slices.Contains(v, m) {
			m = meaning{kind: unknown}
		}
		if !slices.Contains(v, m) {
			v = append(slices.Clip(v), m) // Clip makes append copy
		}
	}
	return v
}

// constants returns the strings that the value may be, and whether it can be nothing else.
func (v value) constants() (texts []string, complete bool) {
	for _, m := range v {
		if m.kind == constant {
			texts = append(texts, m.text)
		}
	}
	return texts, len(texts) == len(v) && len(v) > 0
}

// concat returns what v + other may be: each string of v followed by each string of other.
func (v value) concat(other value) value {
	heads, headsComplete := v.constants()
	tails, tailsComplete := other.constants()
	pairs := len(heads) * len(tails)

	var result value
	if !headsComplete || !tailsComplete || pairs > maxMeanings {
		result = anything
	}
	for i := range min(pairs, maxMeanings) {
		head := heads[i/len(tails)]
		tail := tails[i%len(tails)]
		result = result.or(only(constant, head+tail))
	}
	return result
}
