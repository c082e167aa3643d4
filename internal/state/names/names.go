// Package names checks the names that people give to users and notebooks.
package names

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxBytes = 256

// Check says what is wrong with the name of something.
func Check(of, name string) error {
	if name == "" || len(name) > maxBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("the name of %s must be text of 1 to %d bytes, with no control characters", of, maxBytes)
	}
	return nil
}
