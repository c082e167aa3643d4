package tools

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

const indent = "    "

// Stubs returns Python that declares the tools, with their types and docstrings, in the order given.
func Stubs(definitions []Definition) string {
	types := newTypeWriter(definitions)
	var functions []string
	for _, d := range definitions {
		functions = append(functions, stub(d, types))
	}

	var parts []string
	if len(types.imports) > 0 {
		parts = append(parts, "from typing import "+strings.Join(slices.Sorted(maps.Keys(types.imports)), ", ")+"\n")
	}
	return strings.Join(slices.Concat(parts, types.classes, functions), "\n")
}

func stub(d Definition, types *typeWriter) string {
	if isAbsent(d.Parameters) {
		d.Parameters = []byte(noParameters)
	}
	root := parseNode(d.Parameters)
	properties := root.child("properties")
	takes := &parameters{list: listParameters(root), open: takesOtherNames(root)}

	var explained []string
	signature := takes.signature(func(p parameter) string {
		schema := properties.child(p.name)
		if about := describe(schema); about != "" {
			explained = append(explained, indent+p.python+": "+strings.ReplaceAll(about, "\n", "\n"+indent+indent))
		}
		text := p.python + ": " + types.annotation(root, schema, className(d.Name+"_"+p.name))
		if p.required {
			return text
		}
		return text + " = " + literal(schema.members["default"])
	})
	returns := parseNode(d.Returns)
	result := types.annotation(returns, returns, className(d.Name)+"Result")

	paragraphs := []string{strings.TrimSpace(d.Description)}
	if len(explained) > 0 {
		paragraphs = append(paragraphs, "Args:\n"+strings.Join(explained, "\n"))
	}
	if about := describe(returns); about != "" {
		paragraphs = append(paragraphs, "Returns: "+about)
	}
	keyword := "def"
	if d.Async {
		keyword = "async def"
	}
	name := identifier(d.Name, func(string) bool { return false })
	body := docstring(strings.TrimSpace(strings.Join(paragraphs, "\n\n")))
	return fmt.Sprintf("%s %s%s -> %s:\n%s%s\n", keyword, name, signature, result, indent, body)
}

// signature returns the list in brackets. Python has no way to write a required parameter after an optional one,
// except as one that is passed by keyword.
func (p *parameters) signature(write func(parameter) string) string {
	var parts []string
	var optionalSeen, keywordsOnly bool
	for _, each := range p.list {
		if each.required && optionalSeen && !keywordsOnly {
			parts = append(parts, "*")
			keywordsOnly = true
		}
		optionalSeen = optionalSeen || !each.required
		parts = append(parts, write(each))
	}
	if p.open {
		isParameter := func(name string) bool {
			return slices.ContainsFunc(p.list, func(each parameter) bool { return each.python == name })
		}
		parts = append(parts, "**"+identifier("more", isParameter))
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// constraints are what a schema can demand that no annotation says.
var constraints = strings.Fields(`format pattern minimum exclusiveMinimum maximum exclusiveMaximum multipleOf minLength
	maxLength minItems maxItems`)

// describe returns a schema's description, and its constraints.
func describe(schema node) string {
	var demands []string
	for _, name := range constraints {
		if schema.has(name) {
			demands = append(demands, name+" "+literal(schema.members[name]))
		}
	}
	about := member[string](schema, "description")
	if len(demands) > 0 {
		about += " (" + strings.Join(demands, ", ") + ")"
	}
	return strings.TrimSpace(about)
}

// docstring quotes a text so that nothing in it can end the string.
func docstring(text string) string {
	if text == "" {
		return "..."
	}
	var quoted strings.Builder
	for i, r := range text {
		endsString := r == '"' && (i == len(text)-1 || text[i+1] == '"')
		switch {
		case r == '\\' || endsString:
			quoted.WriteString(`\` + string(r))
		case r != '\n' && r != '\t' && unicode.IsControl(r):
			fmt.Fprintf(&quoted, `\x%02x`, r)
		default:
			quoted.WriteRune(r)
		}
	}

	lines := strings.Split(quoted.String(), "\n")
	if len(lines) == 1 {
		return `"""` + lines[0] + `"""`
	}
	for i, line := range lines {
		if i > 0 && line != "" {
			lines[i] = indent + line
		}
	}
	return `"""` + strings.Join(lines, "\n") + "\n" + indent + `"""`
}
