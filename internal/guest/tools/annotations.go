package tools

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// maxAnnotationWork is how many bytes of schemas are read for one set of stubs. A part is read once for each part that
// holds it or refers to it. Past this, the remaining types are Any.
const maxAnnotationWork = 32 * maxDefinitionBytes

var scalarTypes = map[string]string{
	"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None",
}

// A typeWriter turns schemas into Python's annotations, and collects the classes and imports that those need.
type typeWriter struct {
	imports map[string]bool // from typing
	classes []string        // each after those that it uses

	taken     map[string]bool   // names
	byFields  map[string]string // the name of each class, so that a shape that comes again has one
	following []string          // the references being followed
	workLeft  int
}

func newTypeWriter(definitions []Definition) *typeWriter {
	w := &typeWriter{
		imports:  map[string]bool{},
		taken:    map[string]bool{"Any": true, "Literal": true, "NotRequired": true, "TypedDict": true},
		byFields: map[string]string{},
		workLeft: maxAnnotationWork,
	}
	for _, d := range definitions {
		w.taken[d.Name] = true
	}
	return w
}

func (w *typeWriter) use(name string) string {
	w.imports[name] = true
	return name
}

// annotation returns the type of a schema within a root. If that takes a class, the class gets the name.
func (w *typeWriter) annotation(root, schema node, name string) string {
	for _, text := range schema.members {
		w.workLeft -= len(text)
	}
	switch {
	case w.workLeft < 0:
		return w.use("Any")
	case schema.has("$ref"):
		return w.reference(root, member[string](schema, "$ref"))
	case schema.has("const"):
		return w.literals([]json.RawMessage{schema.members["const"]})
	case schema.has("enum"):
		return w.literals(member[[]json.RawMessage](schema, "enum"))
	}

	var choices []string
	for _, typeName := range typeNames(schema) {
		choices = append(choices, w.ofType(root, schema, typeName, name))
	}
	if len(choices) == 0 {
		for _, branch := range branches(schema) {
			choices = append(choices, w.annotation(root, parseNode(branch), name))
		}
	}
	return w.union(choices)
}

func typeNames(schema node) []string {
	if one := member[string](schema, "type"); one != "" {
		return []string{one}
	}
	if !schema.has("type") && schema.has("properties") {
		return []string{"object"}
	}
	return member[[]string](schema, "type")
}

func branches(schema node) []json.RawMessage {
	if all := member[[]json.RawMessage](schema, "allOf"); len(all) == 1 {
		return all
	}
	return append(member[[]json.RawMessage](schema, "anyOf"), member[[]json.RawMessage](schema, "oneOf")...)
}

// union puts None last, as people do.
func (w *typeWriter) union(choices []string) string {
	seen := map[string]bool{"None": true}
	var distinct []string
	for _, choice := range choices {
		if !seen[choice] {
			distinct = append(distinct, choice)
		}
		seen[choice] = true
	}
	if slices.Contains(choices, "None") {
		distinct = append(distinct, "None")
	}
	if len(distinct) == 0 || seen["Any"] {
		return w.use("Any")
	}
	return strings.Join(distinct, " | ")
}

func (w *typeWriter) ofType(root, schema node, typeName, name string) string {
	switch {
	case scalarTypes[typeName] != "":
		return scalarTypes[typeName]
	case typeName == "array":
		return "list[" + w.annotation(root, schema.child("items"), name) + "]"
	case typeName != "object":
		return w.use("Any")
	case len(schema.child("properties").names) == 0:
		return "dict[str, " + w.annotation(root, schema.child("additionalProperties"), name) + "]"
	}
	return w.class(root, schema, name)
}

// reference gives Any for a part that is within itself.
func (w *typeWriter) reference(root node, pointer string) string {
	path, isLocal := strings.CutPrefix(pointer, "#/")
	if !isLocal || slices.Contains(w.following, pointer) || len(w.following) > maxDepth {
		return w.use("Any")
	}
	target := root
	var name string
	for step := range strings.SplitSeq(path, "/") {
		name = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		w.workLeft -= len(target.members[name])
		target = target.child(name)
	}
	w.following = append(w.following, pointer)
	defer func() { w.following = w.following[:len(w.following)-1] }()
	return w.annotation(root, target, className(name))
}

func (w *typeWriter) literals(values []json.RawMessage) string {
	var texts []string
	for _, value := range values {
		texts = append(texts, literal(value))
	}
	if len(texts) == 0 || slices.Contains(texts, "...") {
		return w.use("Any")
	}
	return w.use("Literal") + "[" + strings.Join(texts, ", ") + "]"
}

// class declares a TypedDict, which tells a model to write order["total"] and not order.total.
func (w *typeWriter) class(root, schema node, name string) string {
	properties := schema.child("properties")
	required := map[string]bool{}
	for _, key := range member[[]string](schema, "required") {
		required[key] = true
	}
	// Only the form that is a call can have keys that are not names.
	asCall := slices.ContainsFunc(properties.names, func(key string) bool { return !isIdentifier(key) })

	var fields strings.Builder
	for _, key := range properties.names {
		property := properties.child(key)
		annotation := w.annotation(root, property, name+className(key))
		if !required[key] {
			annotation = w.use("NotRequired") + "[" + annotation + "]"
		}
		if asCall {
			fmt.Fprintf(&fields, "%s%s: %s,%s\n", indent, strconv.Quote(key), annotation, comment(property))
		} else {
			fmt.Fprintf(&fields, "%s%s: %s%s\n", indent, key, annotation, comment(property))
		}
	}
	if known := w.byFields[fields.String()]; known != "" {
		return known
	}

	if w.taken[name] {
		name += strconv.Itoa(len(w.classes) + 1)
	}
	name = identifier(name, func(name string) bool { return w.taken[name] })
	w.taken[name] = true
	w.byFields[fields.String()] = name
	declaration := fmt.Sprintf("class %s(%s):\n%s", name, w.use("TypedDict"), &fields)
	if asCall {
		declaration = fmt.Sprintf("%s = TypedDict(%q, {\n%s})\n", name, name, &fields)
	}
	w.classes = append(w.classes, declaration)
	return name
}

func comment(schema node) string {
	separates := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	words := strings.FieldsFunc(describe(schema), separates)
	if len(words) == 0 {
		return ""
	}
	return "  # " + strings.Join(words, " ")
}

// className turns get_orders into GetOrders.
func className(name string) string {
	const longest = 60
	var joined strings.Builder
	for word := range strings.SplitSeq(notInIdentifier.ReplaceAllString(name, "_"), "_") {
		if word != "" && joined.Len() < longest {
			joined.WriteString(strings.ToUpper(word[:1]) + word[1:min(len(word), longest)])
		}
	}
	return joined.String()
}

// literal writes a JSON scalar in Python, and anything else as "...".
func literal(text json.RawMessage) string {
	var value any
	if json.Unmarshal(text, &value) != nil {
		return "..."
	}
	switch value := value.(type) {
	case nil:
		return "None"
	case bool:
		return map[bool]string{true: "True", false: "False"}[value]
	case string:
		return strconv.Quote(value) // Python has all of the escapes that this uses
	case float64:
		return string(text)
	}
	return "..."
}
