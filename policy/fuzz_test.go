package policy_test

import (
	"encoding/json"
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
		if utf8.RuneCountInString(secret) < 6 || !utf8.ValidString(secret) {
			return
		}
		// A secret that overlaps the mark cannot be told from the mark that replaces it.
		if overlaps(secret, "<redacted>") {
			return
		}

		sanitizer := policy.NewSanitizer([]string{secret})
		for _, spelling := range promisedSpellings(secret) {
			text := before + spelling + after
			for name, open := range writersOf(sanitizer) {
				whole := sanitize(open, text, oneWrite)
				pieces := sanitize(open, text, int(size)+1)
				if strings.Contains(whole, spelling) || strings.Contains(whole, secret) || pieces != whole {
					t.Fatalf("%s left %q, and in pieces %q", name, whole, pieces)
				}
			}
		}
	})
}

// promisedSpellings returns a secret as it is, in a URL and in JSON.
func promisedSpellings(secret string) []string {
	spellings := []string{secret, url.QueryEscape(secret)}
	if strings.ContainsAny(secret, "\u2028\u2029") {
		return spellings // Go's JSON escapes these, and Python's does not
	}

	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false) // as in Python
	_ = encoder.Encode(secret)
	inside := quoted.String()[len(`"`) : quoted.Len()-len("\"\n")]
	return append(spellings, inside)
}

func overlaps(secret, mark string) bool {
	for i := 1; i < len(mark); i++ {
		if strings.HasPrefix(secret, mark[i:]) || strings.HasSuffix(secret, mark[:i]) {
			return true
		}
	}
	return strings.Contains(mark, secret) || strings.Contains(secret, mark)
}

func FuzzSanitizer(f *testing.F) {
	for _, c := range redactions {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkProperties(t, text, 3)
	})
}

// The fuzzer would not come upon a line of 16 KiB by itself.
func FuzzLongLines(f *testing.F) {
	f.Add(";", "A_KEY=x", uint8(0))
	f.Add("/a/b,", "password=x", uint8(3))

	f.Fuzz(func(t *testing.T, unit, tail string, short uint8) {
		size := lineLimit - len(tail) - int(short)
		if unit == "" || size <= 0 {
			return
		}
		head := strings.Repeat(unit, size/len(unit)+1)[:size]
		checkProperties(t, head+tail, 1000)
	})
}
