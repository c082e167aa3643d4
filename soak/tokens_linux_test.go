//go:build soak

package soak

import (
	"fmt"
	"math/rand/v2"
	"regexp"

	"github.com/mayfly-sandbox/mayfly"
)

// A token is a random word that only one run knows. If it shows in another's result, data has leaked between them.
func newToken() string {
	return fmt.Sprintf("tok_%016x", rand.Uint64())
}

// wholeToken does not match a token that was cut at a limit on output.
var wholeToken = regexp.MustCompile(`tok_[0-9a-f]{16}`)

// checkTokens looks for any token but the run's own. Files and displays are in the reply as base64, so it searches
// them as they were decoded too.
func checkTokens(own string, result mayfly.Result, reply []byte) error {
	texts := [][]byte{reply}
	for _, file := range result.Files {
		texts = append(texts, file.Data)
	}
	for _, display := range result.Displays {
		texts = append(texts, display.Data)
	}

	for _, text := range texts {
		for _, token := range wholeToken.FindAll(text, -1) {
			if string(token) != own {
				return wrong("it has another run's data: %s", token)
			}
		}
	}
	return nil
}
