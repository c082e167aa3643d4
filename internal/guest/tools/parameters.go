package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	noParameters = `{"type": "object", "properties": {}}`

	// The same tools come with request after request, so their schemas are kept, unless they are large.
	cachedSchemas     = 2048
	maxCachedBytes    = 32 << 10
	maxParameterCount = 256
)

// parameters are what a tool takes. They are safe for concurrent use.
type parameters struct {
	list []parameter
	open bool // the schema provides for other names too

	schema     json.RawMessage
	validators sync.Pool
}

// A parameter is one of a schema's properties.
type parameter struct {
	name     string
	python   string // the name in the code
	required bool
}

var schemaCache, _ = lru.New[[sha256.Size]byte, *parameters](cachedSchemas) // it fails only for a size below one

func parametersOf(schema json.RawMessage) (*parameters, error) {
	if isAbsent(schema) {
		schema = json.RawMessage(noParameters)
	}
	key := sha256.Sum256(schema)
	if known, ok := schemaCache.Get(key); ok {
		return known, nil
	}

	v, err := newValidator(schema)
	if err != nil {
		return nil, err
	}
	root := parseNode(schema)
	if root.members == nil || (root.has("type") && member[string](root, "type") != "object") {
		return nil, errors.New(`it must be the schema of an object, such as {"type": "object", "properties": {}}`)
	}
	if len(root.child("properties").names) > maxParameterCount {
		return nil, fmt.Errorf("it has more than %d properties", maxParameterCount)
	}

	p := &parameters{list: listParameters(root), open: takesOtherNames(root), schema: slices.Clone(schema)}
	p.validators.Put(v)
	if len(schema) <= maxCachedBytes {
		schemaCache.Add(key, p)
	}
	return p, nil
}

func listParameters(root node) []parameter {
	properties := root.child("properties")
	required := member[[]string](root, "required")
	renamed := map[string]bool{}
	taken := func(name string) bool { return properties.has(name) || renamed[name] }

	var list []parameter
	for _, name := range properties.names {
		p := parameter{name: name, python: name, required: slices.Contains(required, name)}
		if !isIdentifier(name) {
			p.python = identifier(name, taken)
			renamed[p.python] = true
		}
		list = append(list, p)
	}
	return list
}

// takesOtherNames differs from JSON Schema, in which an object takes any name unless it says otherwise. That would let
// a misspelt keyword pass in silence, and the tool would answer another question than the one that was meant.
func takesOtherNames(root node) bool {
	if !root.has("properties") {
		return true
	}
	if root.has("additionalProperties") && string(root.members["additionalProperties"]) != "false" {
		return true
	}
	for _, name := range member[[]string](root, "required") {
		if !root.child("properties").has(name) {
			return true
		}
	}
	mayAddNames := []string{"patternProperties", "unevaluatedProperties", "allOf", "anyOf", "oneOf", "if", "$ref"}
	return slices.ContainsFunc(mayAddNames, root.has)
}

// Check says what is wrong with a call's arguments, in words for the code's author. It stops when the context ends.
func (t *Tool) Check(ctx context.Context, arguments json.RawMessage) error {
	decoded, err := decode(arguments)
	if err != nil {
		return fmt.Errorf("%s() got an argument that cannot be passed: %w", t.Name, err)
	}
	byName, isObject := decoded.(map[string]any)
	if !isObject {
		return fmt.Errorf("%s() takes its arguments as a JSON object", t.Name)
	}
	if err := t.parameters.checkNames(byName); err != nil {
		return fmt.Errorf("%s() %w; it is %s", t.Name, err, t.parameters.summary(t.Name))
	}
	if err := t.parameters.validate(ctx, byName, len(arguments)); err != nil {
		return fmt.Errorf("%s() %w", t.Name, err)
	}
	return nil
}

// checkNames words its errors as Python does.
func (p *parameters) checkNames(arguments map[string]any) error {
	known := 0
	var missing []string
	for _, each := range p.list {
		if _, given := arguments[each.name]; given {
			known++
		} else if each.required {
			missing = append(missing, "'"+each.python+"'")
		}
	}
	if known < len(arguments) && !p.open {
		unknown := maps.Clone(arguments)
		for _, each := range p.list {
			delete(unknown, each.name)
		}
		first := slices.Min(slices.Collect(maps.Keys(unknown)))
		return fmt.Errorf("got an unexpected keyword argument '%.100s'", first)
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing required argument %s", strings.Join(missing, ", "))
	}
	return nil
}

// summary is a signature with no types, such as "get_orders(customer, limit=...)".
func (p *parameters) summary(name string) string {
	var names []string
	for _, each := range p.list {
		if each.required {
			names = append(names, each.python)
		} else {
			names = append(names, each.python+"=...")
		}
	}
	return name + "(" + strings.Join(names, ", ") + ")"
}

func (p *parameters) validate(ctx context.Context, arguments map[string]any, size int) error {
	v, ok := p.validators.Get().(*validator)
	if !ok {
		var err error
		v, err = newValidator(p.schema)
		if err != nil {
			return err
		}
	}
	defer p.validators.Put(v)
	return v.validate(ctx, arguments, size)
}
