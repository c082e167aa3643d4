package policy

import (
	"cmp"
	"strings"
)

// maxAssignedName is how far before an "=" or a ":" the sanitizer looks for a name.
const maxAssignedName = 128

var sensitiveSuffixes = []string{
	"password", "passwd", "pwd", "secret", "token", "credentials",
	"apikey", "api_key", "api-key", "secret_key", "access_key", "private_key",
}

// withoutAssignments redacts the value in NAME=value, and in password: "value".
// In a line of source, MAX=10 and token=tokens[0] are code, and stay.
func withoutAssignments(line string, isSource bool, code *submittedCode) string {
	var clean strings.Builder
	literals := literalTracker{line: line}
	copied := 0 // line[:copied] is dealt with

	for i := 0; i < len(line); i++ {
		if line[i] != '=' && line[i] != ':' {
			continue
		}

		name := assignedName(line[max(copied, i-maxAssignedName):i])
		valueAt := len(line) - len(strings.TrimLeft(line[i+1:], " "))
		if name == "" || valueAt == len(line) || line[valueAt] == '=' {
			continue
		}

		// The shell's style is NAME=value with no spaces. In source it counts only inside
		// a literal or a comment.
		shellStyle := line[i] == '=' && valueAt == i+1 && isWord(line[i-1])
		if shellStyle && isSource {
			shellStyle = !literals.inCode(i)
		}
		if !assignsSecret(name, shellStyle, isQuote(line[valueAt])) {
			continue
		}

		from, to := valueSpan(line, valueAt)
		if from == to {
			continue
		}
		if !isSensitive(name) && code.spellsOut(name+line[i:from]+withoutClosingMarks(line[from:to])) {
			continue
		}

		clean.WriteString(line[copied:from])
		clean.WriteString(redacted)
		copied = to
		i = to - 1
	}
	return clean.String() + line[copied:]
}

// withoutClosingMarks takes off the punctuation that a message may have put after a value.
// A value that is all punctuation stays whole.
func withoutClosingMarks(value string) string {
	return cmp.Or(strings.TrimRight(value, ".,;:!?)]}"), value)
}

// assignedName returns the name at the end of the text that comes before an "=" or a
// ":". The name may be quoted, and may be a subscript.
func assignedName(text string) string {
	text = strings.TrimRight(text, ` '"]`)

	start := len(text)
	for start > 0 {
		c := text[start-1]
		inName := isWord(c) || c == '-' && isSensitive(text) // as in "api-key"
		if !inName {
			break
		}
		start--
	}

	// In a repr, the "n" of a "\n" is no part of the name that follows it.
	if start > 0 && start < len(text) && text[start-1] == '\\' {
		start++
	}
	return text[start:]
}

// assignsSecret reports whether the value that is given to a name should be redacted.
func assignsSecret(name string, shellStyle, quoted bool) bool {
	if shellStyle {
		return isEnvironmentName(name) || isSensitive(name)
	}
	// Parsers say such things as "invalid token: 'x'".
	return quoted && !strings.EqualFold(name, "token") && isSensitive(name)
}

// isSensitive reports whether a name suggests a credential.
func isSensitive(name string) bool {
	name = strings.ToLower(name)
	for _, suffix := range sensitiveSuffixes {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

// isEnvironmentName reports whether a name is in the style of an environment variable.
func isEnvironmentName(name string) bool {
	if strings.HasSuffix(name, "_proxy") {
		return true
	}
	if len(name) < 2 || isDigit(name[0]) {
		return false
	}
	return strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

// valueSpan finds the value that starts at an offset: the inside of a quotation, or else a word.
func valueSpan(line string, at int) (from, to int) {
	if !isQuote(line[at]) {
		length := strings.IndexAny(line[at:], " \t'\"")
		if length < 0 {
			return at, len(line)
		}
		return at, at + length
	}

	quote := line[at]
	from = at + 1
	to = from
	for to < len(line) && line[to] != quote {
		if line[to] == '\\' {
			to++
		}
		to++
	}
	return from, min(to, len(line))
}
