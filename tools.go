package mayfly

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/mayfly-sandbox/mayfly/internal/guest/tools"
	"github.com/mayfly-sandbox/mayfly/internal/pipeline"
)

// A Tool is a function of the application's that the code may call. It is the one door out of a sandbox: whoever can
// plant text where the model reads it can do all that the tool does. [NewTool] makes one from a Go function.
type Tool struct {
	// Name is the function's name in the code: ASCII letters, digits and underscores, starting with a letter.
	Name        string
	Description string

	// Parameters is the JSON Schema of an object, and is empty for a tool that takes nothing. Positional arguments
	// follow the order of its properties. Every call is checked against it.
	Parameters json.RawMessage
	// Returns is the JSON Schema of the result. It is only for [Stubs], and may be empty.
	Returns json.RawMessage

	// Async makes it a function that the code awaits. Calls under asyncio.gather are then made at once.
	Async bool

	// Func is given the arguments as an object, and returns JSON. It may be called from several goroutines at once.
	// Its context ends with the run, or at tools.timeout. The code gets its error, without secrets, as
	// mayfly.ToolError. If Func is nil, [Request.Dispatch] answers for the tool.
	Func func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error)
}

// A ToolCall is a call that waits for its answer. Its arguments are an object that fits the tool's schema.
type ToolCall struct {
	ID        string          `json:"id"` // no other call of the run has it
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// A ToolResult answers the [ToolCall] that has its ID.
type ToolResult struct {
	ID     string
	Result json.RawMessage // empty is None
	Error  string          // unless it is empty, the code gets it as mayfly.ToolError
}

// nilAsEmpty is encoding/json, except that the code can loop over a nil slice or map.
var nilAsEmpty = jsonv2.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv2.FormatNilSliceAsNull(false),
	jsonv2.FormatNilMapAsNull(false),
)

// NewTool makes a tool of a function whose input is a struct. Its fields are the parameters, in order, and values pass
// as encoding/json has them. A field is optional if its tag has omitempty or omitzero, and a tag such as
// `jsonschema:"The customer's ID"` describes it. A nil slice or map in the result is an empty one in the code.
//
// NewTool panics if the input's type has no JSON Schema, as a channel or a type that contains itself has not.
func NewTool[In, Out any](name, description string, function func(context.Context, In) (Out, error)) Tool {
	parameters, err := tools.SchemaOf(reflect.TypeFor[In]())
	if err != nil {
		panic(fmt.Sprintf("mayfly.NewTool(%q): %v", name, err))
	}
	returns, _ := tools.SchemaOf(reflect.TypeFor[Out]()) // without one, the stub says Any

	call := func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
		var in In
		if err := json.Unmarshal(arguments, &in); err != nil {
			return nil, pipeline.ArgumentError{Cause: tools.DescribeDecoding(err)}
		}
		out, err := function(ctx, in)
		if err != nil {
			return nil, err
		}
		result, err := jsonv2.Marshal(out, nilAsEmpty)
		if err != nil {
			return nil, fmt.Errorf("%s was called, but its result has no JSON form: %w", name, err)
		}
		return result, nil
	}
	return Tool{Name: name, Description: description, Parameters: parameters, Returns: returns, Func: call}
}

// Stubs returns the tools as Python signatures with docstrings, for a model's prompt.
func Stubs(all ...Tool) string { return tools.Stubs(definitionsOf(all)) }

// CheckTools returns [ErrInvalidRequest] if a request with these tools would be refused for their names or schemas.
func CheckTools(all ...Tool) error {
	if _, err := tools.NewSet(definitionsOf(all)); err != nil {
		return invalid("%v", err)
	}
	return nil
}

func definitionsOf(all []Tool) []tools.Definition {
	definitions := make([]tools.Definition, len(all))
	for i, tool := range all {
		definitions[i] = tool.definition()
	}
	return definitions
}

func (t Tool) definition() tools.Definition {
	return tools.Definition{
		Name:        t.Name,
		Description: t.Description,
		Parameters:  t.Parameters,
		Returns:     t.Returns,
		Async:       t.Async,
	}
}
