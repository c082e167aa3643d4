// Package tools is what the host knows of the application's functions: their names and schemas, the check of a call's
// arguments, their stubs, and the form in which calls and answers pass. Making the calls is the pipeline's job.
package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxTools = 512
	// maxDefinitionBytes is for all of a request's tools, with their descriptions and schemas.
	maxDefinitionBytes = 1 << 20
)

// A Definition is a tool as a request declares it.
type Definition struct {
	Name        string
	Description string
	Parameters  json.RawMessage // empty if it takes none
	Returns     json.RawMessage // may be empty
	Async       bool
}

// A Tool is a definition that has been checked.
type Tool struct {
	Definition
	parameters *parameters
}

// A Set is a request's tools, by name.
type Set map[string]*Tool

// NewSet checks the definitions. Its error says what to mend.
func NewSet(definitions []Definition) (Set, error) {
	if len(definitions) > maxTools {
		return nil, fmt.Errorf("%d tools are over the limit of %d", len(definitions), maxTools)
	}
	size := 0
	for _, d := range definitions {
		size += len(d.Description) + len(d.Parameters) + len(d.Returns)
	}
	if size > maxDefinitionBytes {
		return nil, errors.New("the tools' descriptions and schemas are over the limit of 1 MiB in all")
	}

	set := make(Set, len(definitions))
	for _, d := range definitions {
		if set[d.Name] != nil {
			return nil, fmt.Errorf("two tools are named %q", d.Name)
		}
		tool, err := newTool(d)
		if err != nil {
			return nil, fmt.Errorf("the tool %.100q %w", d.Name, err)
		}
		set[d.Name] = tool
	}
	return set, nil
}

var toolName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,127}$`)

func newTool(d Definition) (*Tool, error) {
	switch {
	case !toolName.MatchString(d.Name):
		return nil, errors.New("needs a name of at most 128 letters, digits and underscores, starting with a letter")
	case slices.Contains(keywords, d.Name):
		return nil, errors.New("needs a name that is not one of Python's keywords")
	case !utf8.ValidString(d.Description):
		return nil, errors.New("has a description that is not UTF-8 text")
	}
	if !isAbsent(d.Returns) {
		if _, err := decode(d.Returns); err != nil {
			return nil, fmt.Errorf(`has a bad schema in "returns": %w`, err)
		}
	}
	parameters, err := parametersOf(d.Parameters)
	if err != nil {
		return nil, fmt.Errorf(`has a bad schema in "parameters": %w`, err)
	}
	return &Tool{Definition: d, parameters: parameters}, nil
}

func isAbsent(schema json.RawMessage) bool { return len(schema) == 0 || string(schema) == "null" }

var keywords = strings.Fields(`False None True and as assert async await break class continue def del elif else except
	finally for from global if import in is lambda nonlocal not or pass raise return try while with yield __debug__`)

var notInIdentifier = regexp.MustCompile(`\W`)

// identifier returns a name that Python takes, and that is not among those taken: max_rows for "max-rows", and from_
// for "from".
func identifier(name string, taken func(string) bool) string {
	name = notInIdentifier.ReplaceAllString(name, "_")
	if name == "" || (name[0] >= '0' && name[0] <= '9') {
		name = "_" + name
	}
	if slices.Contains(keywords, name) {
		name += "_"
	}
	unique := name
	for n := 2; taken(unique); n++ {
		unique = fmt.Sprintf("%s_%d", name, n)
	}
	return unique
}

func isIdentifier(name string) bool {
	return identifier(name, func(string) bool { return false }) == name
}
