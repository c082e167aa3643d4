package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth = 64
	// Numbers are compared exactly, which takes time in proportion to their digits and to their exponents.
	maxNumberLength   = 400
	maxExponentLength = len("e-324")
)

// checkShape refuses JSON that is costly to work on, and JSON that two readers could take differently. If a name came
// twice in an object, the schema might be checked against one value and the function given the other.
func checkShape(text []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return fmt.Errorf("it is not JSON: %w", err)
		}
		if decoder.StackDepth() > maxDepth {
			return fmt.Errorf("it is nested more than %d deep", maxDepth)
		}
		if token.Kind() == '0' && !isModest(token.String()) {
			return errors.New("it has a number that is too large or too long")
		}
		if decoder.StackDepth() == 0 {
			break
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after its JSON")
	}
	return nil
}

func isModest(number string) bool {
	if len(number) > maxNumberLength {
		return false
	}
	exponent := bytes.IndexAny([]byte(number), "eE")
	if exponent >= 0 && len(number)-exponent > maxExponentLength {
		return false
	}
	value, _ := strconv.ParseFloat(number, 64) // one that is out of range comes back infinite
	return !math.IsInf(value, 0)
}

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
