package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// arguments are the JSON that a tool is called with.
//
// Hosts and models often miss a schema in ways that leave no doubt about what they mean: a number in quotes, a list as
// a string of JSON, or null for what is absent. Those are taken. Anything else is an error that names the argument.
type arguments json.RawMessage

// A field is an argument that a tool takes.
type field struct {
	name     string
	into     any // a pointer to decode it into
	required bool
}

func (a arguments) decode(fields ...field) error {
	given := map[string]json.RawMessage{}
	if len(a) > 0 {
		if err := json.Unmarshal(a, &given); err != nil {
			return callerError{errors.New("the arguments must be a JSON object")}
		}
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool {
		return string(value) == "null"
	})

	for _, f := range fields {
		value, ok := given[f.name]
		if !ok && f.required {
			return callerError{fmt.Errorf("%q is missing", f.name)}
		}
		if !ok {
			continue
		}
		if err := json.Unmarshal(value, f.into); err != nil {
			return callerError{fmt.Errorf("%q %w", f.name, err)}
		}
		delete(given, f.name)
	}
	if len(given) > 0 {
		unknown := slices.Min(slices.Collect(maps.Keys(given)))
		return callerError{fmt.Errorf("this tool has no argument %.100q", unknown)}
	}
	return nil
}

// unquote returns what is inside a JSON string, or else the JSON itself. It returns nil for a string that stands for
// no value.
func unquote(data []byte) []byte {
	var inside string
	if err := json.Unmarshal(data, &inside); err != nil {
		return data
	}
	if trimmed := strings.TrimSpace(inside); trimmed == "" || trimmed == "null" {
		return nil
	}
	return []byte(inside)
}

// text is a string. What is inside it is never interpreted.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*string)(t)); err != nil {
		return errors.New("must be a string")
	}
	return nil
}

// milliseconds is a duration that is given as a number, in quotes or not.
type milliseconds time.Duration

func (m *milliseconds) UnmarshalJSON(data []byte) error {
	data = unquote(data)
	if data == nil {
		return nil
	}
	number, err := strconv.ParseFloat(string(bytes.TrimSpace(data)), 64)
	if err != nil || math.IsNaN(number) || number < 0 {
		return errors.New("must be a number of milliseconds, such as 5000")
	}
	number = min(number, math.MaxUint32) // past any limit, and short of an overflow
	*m = milliseconds(math.Ceil(number * float64(time.Millisecond)))
	return nil
}

// nameList is a list of names. A string is either such a list in JSON, or one name.
type nameList []string

func (l *nameList) UnmarshalJSON(data []byte) error {
	inside := unquote(data)
	if inside == nil {
		return nil
	}
	var names []string
	if err := json.Unmarshal(inside, &names); err == nil {
		*l = slices.DeleteFunc(names, func(name string) bool { return name == "" })
		return nil
	}
	if data[0] != '"' {
		return errors.New(`must be a list of names, such as ["a.csv"]`)
	}
	*l = nameList{string(inside)}
	return nil
}

// keywords are a JSON object, or a string with one in it. A keyword that is null is left out.
type keywords map[string]any

func (k *keywords) UnmarshalJSON(data []byte) error {
	data = unquote(data)
	if data == nil {
		return nil
	}
	if err := json.Unmarshal(data, (*map[string]any)(k)); err != nil {
		return errors.New(`must be an object, such as {"delimiter": ";"}`)
	}
	maps.DeleteFunc(*k, func(_ string, value any) bool { return value == nil })
	return nil
}
