package tools

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// schemaURL is what the library knows each schema by. Nothing is ever fetched.
	schemaURL = "mayfly:///parameters"

	// A check may take this many steps, and one more for each byte of the arguments.
	baseSteps = 200_000
	// bytesPerStep is how much of a string counts as one step.
	bytesPerStep = 64
	matchTimeout = 250 * time.Millisecond
)

var errTooCostly = errors.New("got arguments that take too long to check against its schema: pass less at once")

// A validator checks values against one schema, for one goroutine at a time.
//
// It runs on the host, on hostile values, and a schema that refers to itself can take exponential time. The library
// has no way to stop, so each part of the schema is made to spend from a budget, which panics when it is used up.
type validator struct {
	schema *jsonschema.Schema

	ctx       context.Context // of the check in progress
	stepsLeft int
}

func newValidator(text []byte) (*validator, error) {
	document, err := decode(text)
	if err != nil {
		return nil, err
	}
	v := new(validator)
	var parts []*jsonschema.Schema
	notePart := func(part *jsonschema.CompilerContext, keywords map[string]any) (jsonschema.SchemaExt, error) {
		if !isTrivial(keywords) {
			parts = append(parts, part.Enqueue(nil))
		}
		return nil, nil
	}

	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads the host's files
	compiler.UseRegexpEngine(v.compilePattern)
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{URL: "mayfly:///steps", Compile: notePart})
	compiler.AssertVocabs()
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, describeSchemaError(err)
	}
	v.schema, err = compiler.Compile(schemaURL)
	if err != nil {
		return nil, describeSchemaError(err)
	}
	for _, part := range parts {
		v.meter(part)
	}
	return v, nil
}

// isTrivial is true of a part that looks only at a value's type. What holds it has spent for it.
func isTrivial(keywords map[string]any) bool {
	for name := range keywords {
		if !slices.Contains([]string{"type", "title", "description", "default"}, name) {
			return false
		}
	}
	return true
}

// meter makes a part of the schema spend before it does anything else. A format is the one hook that comes so early.
func (v *validator) meter(part *jsonschema.Schema) {
	original := *part
	branches := 1 + len(part.AllOf) + len(part.AnyOf) + len(part.OneOf) + len(part.Required)
	spend := func(value any) error {
		v.spend(branches + sizeOf(value))
		return nil
	}

	// The part now only spends, and then refers to the original. Its private fields say where it is, and have to stay.
	for field, value := range reflect.ValueOf(part).Elem().Fields() {
		if field.IsExported() && !slices.Contains(identifyingFields, field.Name) {
			value.SetZero()
		}
	}
	part.Format = &jsonschema.Format{Validate: spend}
	part.Ref = &original
}

var identifyingFields = []string{"DraftVersion", "Location", "RecursiveAnchor", "DynamicAnchor"}

func sizeOf(value any) int {
	switch value := value.(type) {
	case []any:
		return len(value)
	case map[string]any:
		return len(value)
	case string:
		return len(value) / bytesPerStep
	}
	return 0
}

func (v *validator) spend(steps int) {
	v.stepsLeft -= steps
	if v.stepsLeft < 0 || v.ctx.Err() != nil {
		panic(errTooCostly)
	}
}

func (v *validator) validate(ctx context.Context, arguments any, size int) (err error) {
	v.ctx = ctx
	v.stepsLeft = baseSteps + size
	defer func() {
		v.ctx = nil
		cause := recover()
		if failure, ok := cause.(error); ok && errors.Is(failure, errTooCostly) {
			err = errTooCostly
		} else if cause != nil {
			panic(cause)
		}
	}()

	mismatch, found := errors.AsType[*jsonschema.ValidationError](v.schema.Validate(arguments))
	if !found {
		return nil
	}
	return fmt.Errorf("got a wrong argument: %s", describeMismatch(mismatch))
}

// A pattern is a regular expression of JavaScript's kind, as JSON Schema has them. Go's own cannot look ahead, which
// the patterns of common schema libraries do.
type pattern struct {
	*regexp2.Regexp
	validator *validator
}

func (v *validator) compilePattern(text string) (jsonschema.Regexp, error) {
	compiled, err := regexp2.Compile(text, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = matchTimeout
	return pattern{Regexp: compiled, validator: v}, nil
}

func (p pattern) MatchString(text string) bool {
	p.validator.spend(1)
	matched, err := p.Regexp.MatchString(text)
	if err != nil {
		panic(errTooCostly)
	}
	return matched
}

func describeSchemaError(err error) error {
	if foreign, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("it refers to %.100q, and a schema can refer only to its own parts", foreign.URL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if mismatch, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return errors.New(describeMismatch(mismatch))
		}
	}
	return fmt.Errorf("%.300s", strings.ReplaceAll(err.Error(), schemaURL, ""))
}
