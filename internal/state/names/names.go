// Package names checks the names that people give to users and notebooks.
package names

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxBytes = 256

// Check returns an error unless the name is valid. The subject says what is named, such as "a user".
func Check(subject, name string) error {
	goodLength := name != "" && len(name) <= maxBytes
	plainText := utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
	if goodLength && plainText {
		return nil
	}
	return fmt.Errorf("the name of %s must be text of 1 to %d bytes, with no control characters", subject, maxBytes)
}
