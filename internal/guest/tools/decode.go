package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth = 64
	// Numbers are compared exactly, which takes time in proportion to their digits and to their exponents.
	maxNumberLength   = 400
	maxExponentLength = len("e-324")
)

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// decode returns JSON as maps, slices and exact numbers. It refuses what is costly to work on, and what two readers
// could take differently: if a name came twice in an object, the schema might be checked against one value and the
// function be given the other.
func decode(text []byte) (any, error) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(text))

	value, err := decodeValue(decoder)
	if _, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax || errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after its JSON")
	}
	return value, nil
}

func decodeValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if decoder.StackDepth() > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	switch token.Kind() {
	case '{':
		return decodeObject(decoder)
	case '[':
		return decodeArray(decoder)
	case '"':
		return token.String(), nil
	case 't', 'f':
		return token.Bool(), nil
	case '0':
		number := token.String()
		if !isModest(number) {
			return nil, errors.New("it has a number that is too large or too long")
		}
		return json.Number(number), nil
	}
	return nil, nil
}

func decodeObject(decoder *jsontext.Decoder) (any, error) {
	object := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		object[name], err = decodeValue(decoder)
		if err != nil {
			return nil, err
		}
	}
}

func decodeArray(decoder *jsontext.Decoder) (any, error) {
	array := []any{}
	for decoder.PeekKind() != ']' {
		item, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := decoder.ReadToken()
	return array, err
}

func isModest(number string) bool {
	if len(number) > maxNumberLength {
		return false
	}
	exponent := strings.IndexAny(number, "eE")
	if exponent >= 0 && len(number)-exponent > maxExponentLength {
		return false
	}
	value, _ := strconv.ParseFloat(number, 64) // one that is out of range comes back infinite
	return !math.IsInf(value, 0)
}
