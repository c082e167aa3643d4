package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// This file is the form in which tools, calls and answers pass. The other end is assets/runner/mayfly/_tools.

// Option returns what the runner needs to make each tool a function.
func (s Set) Option() string {
	type declaration struct {
		Name       string      `json:"name"`
		Doc        string      `json:"doc"`
		Async      bool        `json:"async"`
		Signature  string      `json:"signature"`
		Parameters [][2]string `json:"parameters"` // the name in the code, and in JSON
	}
	var all []declaration
	for _, name := range slices.Sorted(maps.Keys(s)) {
		tool := s[name]
		d := declaration{Name: name, Doc: tool.Description, Async: tool.Async, Parameters: [][2]string{}}
		d.Signature = tool.parameters.signature(func(p parameter) string {
			if p.required {
				return p.python
			}
			return p.python + "=..."
		})
		for _, p := range tool.parameters.list {
			d.Parameters = append(d.Parameters, [2]string{p.python, p.name})
		}
		all = append(all, d)
	}
	text, _ := json.Marshal(all) // nothing in it can fail
	return string(text)
}

// A Call is what a guest asks for. Nothing of it has been checked.
type Call struct {
	Name      string
	Arguments json.RawMessage
}

// CountCalls returns how many calls a request has, at no cost in memory.
func CountCalls(request []byte) int { return bytes.Count(request, []byte("\n")) + 1 }

// DecodeCalls reads the calls that are pending together. Each is a line: a name, a space and the arguments.
func DecodeCalls(request []byte) ([]Call, error) {
	var calls []Call
	for line := range bytes.SplitSeq(request, []byte("\n")) {
		name, arguments, found := bytes.Cut(line, []byte(" "))
		if !found {
			return nil, errors.New("a call has no arguments")
		}
		calls = append(calls, Call{Name: string(name), Arguments: arguments})
	}
	return calls, nil
}

// An Answer is what the code gets for one call: a byte that says what to do, and JSON on one line.
type Answer []byte

const (
	markValue     = '='
	markToolError = '!'
	markTypeError = '?'
)

// Value returns the answer that gives the code a result. No result is None.
func Value(result json.RawMessage) (Answer, error) {
	if len(result) == 0 {
		return Answer{markValue, 'n', 'u', 'l', 'l'}, nil
	}
	// Python reads what is not UTF-8, and a name that comes twice, as encoding/json does.
	lenient := []jsontext.Options{
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true),
	}
	answer := append(make(Answer, 0, 1+len(result)), markValue)
	return jsontext.AppendFormat(answer, []byte(result), lenient...)
}

// ToolError returns the answer that raises mayfly.ToolError.
func ToolError(message string) Answer { return raising(markToolError, message) }

// TypeError returns the answer that raises TypeError.
func TypeError(message string) Answer { return raising(markTypeError, message) }

func raising(mark byte, message string) Answer {
	quoted, _ := json.Marshal(message) // a string never fails
	return append(Answer{mark}, quoted...)
}

// EncodeAnswers puts each answer on a line.
func EncodeAnswers(answers []Answer) []byte {
	if len(answers) == 1 {
		return answers[0] // it may be large, and needs no copy
	}
	lines := make([][]byte, len(answers))
	for i, answer := range answers {
		lines[i] = answer
	}
	return bytes.Join(lines, []byte("\n"))
}
