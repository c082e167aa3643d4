package upstream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
)

// wrapperKey is where FastMCP puts a value that is not an object, since structured content has had to be one.
const wrapperKey = "result"

// unwrapSchema returns the schema of what the function gives, and whether the server wraps that. Only the schema
// decides, so that a stub and its function always agree.
func unwrapSchema(schema json.RawMessage) (returns json.RawMessage, isWrapped bool) {
	var root struct {
		Properties  object          `json:"properties"`
		Required    []string        `json:"required"`
		Additional  json.RawMessage `json:"additionalProperties"`
		Defs        json.RawMessage `json:"$defs"`
		Definitions json.RawMessage `json:"definitions"`
	}
	if json.Unmarshal(schema, &root) != nil {
		return schema, false
	}
	inner := root.Properties[wrapperKey]
	takesMore := root.Additional != nil && string(root.Additional) != "false"
	if inner == nil || len(root.Properties) > 1 || len(root.Required) != 1 || takesMore {
		return schema, false
	}
	returns, _ = json.Marshal(map[string]any{ // all of it has just been read as JSON
		"allOf": []json.RawMessage{inner}, "$defs": root.Defs, "definitions": root.Definitions,
	})
	return returns, true
}

// valueOf returns what the code gets for a result of tools/call.
func valueOf(text json.RawMessage, isWrapped bool) (json.RawMessage, error) {
	var result struct {
		Content    []json.RawMessage `json:"content"`
		Structured json.RawMessage   `json:"structuredContent"`
		IsError    bool              `json:"isError"`
		Type       string            `json:"resultType"`
	}
	if json.Unmarshal(text, &result) != nil {
		return nil, errors.New("the tool was called, but its result is malformed")
	}
	if string(result.Structured) == "null" {
		result.Structured = nil
	}

	switch {
	case result.Type != "" && result.Type != "complete":
		return nil, errors.New("the tool did not finish: it wants more input or a later call, which code cannot give")
	case result.IsError:
		return nil, errors.New(cmp.Or(textsOf(result.Content), string(result.Structured), "the tool failed"))
	case result.Structured != nil && isWrapped:
		return unwrap(result.Structured), nil
	case result.Structured != nil:
		return result.Structured, nil
	case len(result.Content) == 0:
		return nil, nil
	case len(result.Content) == 1:
		return valueOfBlock(result.Content[0]), nil
	}
	values := make([]json.RawMessage, len(result.Content))
	for i, block := range result.Content {
		values[i] = valueOfBlock(block)
	}
	return json.Marshal(values)
}

// unwrap drops nothing: an object with other members stays whole.
func unwrap(structured json.RawMessage) json.RawMessage {
	var members object
	if json.Unmarshal(structured, &members) != nil || len(members) != 1 || members[wrapperKey] == nil {
		return structured
	}
	return members[wrapperKey]
}

// valueOfBlock leaves images, audio and resources in the protocol's own form. Text such as "007" or "42" stays text.
func valueOfBlock(block json.RawMessage) json.RawMessage {
	text, isText := textOf(block)
	if !isText {
		return block
	}
	inside := bytes.Trim([]byte(text), " \t\r\n")
	if (bytes.HasPrefix(inside, []byte("{")) || bytes.HasPrefix(inside, []byte("["))) && json.Valid(inside) {
		return inside
	}
	quoted, _ := json.Marshal(text) // a string never fails
	return quoted
}

func textOf(block json.RawMessage) (text string, isText bool) {
	var content struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	err := json.Unmarshal(block, &content)
	return content.Text, err == nil && content.Type == "text"
}

func textsOf(blocks []json.RawMessage) string {
	var texts []string
	for _, block := range blocks {
		if text, isText := textOf(block); isText {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}
