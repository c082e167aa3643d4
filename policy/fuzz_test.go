package policy_test

import (
	"encoding/json"
	"io"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// Any secret is removed from any surroundings, in each spelling that the docs promise.
func FuzzSecrets(f *testing.F) {
	f.Add("hunter2\"ü-x", "before ", " after", uint8(2))
	f.Add("pass word/&<1>", "/mnt/data/", "\n", uint8(0))
	f.Add("ababab", "ab", "ab", uint8(1))
	f.Fuzz(func(t *testing.T, secret, before, after string, size uint8) {
		// One that overlaps the mark that replaces it cannot be told from that.
		if utf8.RuneCountInString(secret) < 6 || !utf8.ValidString(secret) || overlaps(secret, "<redacted>") {
			return
		}
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false) // as in Python
		_ = encoder.Encode(secret)
		spellings := []string{secret, url.QueryEscape(secret)}
		if !strings.ContainsAny(secret, "\u2028\u2029") { // which only Go escapes
			spellings = append(spellings, quoted.String()[1:quoted.Len()-2])
		}
		sanitizer := policy.NewSanitizer([]string{secret})
		for _, spelt := range spellings {
			for name, open := range map[string]func(io.Writer) io.WriteCloser{"Output": sanitizer.Output, "Diagnostics": sanitizer.Diagnostics} {
				whole, pieces := through(open, before+spelt+after, whole), through(open, before+spelt+after, func() int { return int(size) + 1 })
				if strings.Contains(whole, spelt) || strings.Contains(whole, secret) || pieces != whole {
					t.Fatalf("%s left %q, and in pieces %q", name, whole, pieces)
				}
			}
		}
	})
}

func overlaps(secret, mark string) bool {
	for i := 1; i < len(mark); i++ {
		if strings.HasPrefix(secret, mark[i:]) || strings.HasSuffix(secret, mark[:i]) {
			return true
		}
	}
	return strings.Contains(mark, secret) || strings.Contains(secret, mark)
}
