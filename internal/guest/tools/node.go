package tools

import (
	"bytes"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
)

// A node is an object of a schema, with its members in their order. Whatever is not an object has no members.
type node struct {
	names   []string
	members map[string]json.RawMessage
}

func parseNode(text json.RawMessage) node {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	if first, err := decoder.ReadToken(); err != nil || first.Kind() != '{' {
		return node{}
	}
	n := node{members: map[string]json.RawMessage{}}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return node{}
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return node{}
		}
		n.names = append(n.names, name)
		n.members[name] = bytes.Clone(value)
	}
	return n
}

func (n node) has(name string) bool { return n.members[name] != nil }

func (n node) child(name string) node { return parseNode(n.members[name]) }

// member returns the zero value if the member is missing, or is of another type.
func member[T any](n node, name string) T {
	var value, zero T
	if json.Unmarshal(n.members[name], &value) != nil {
		return zero
	}
	return value
}
