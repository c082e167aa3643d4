package policy

import (
	"regexp"
	"slices"
	"strings"
)

// A shape is a kind of token. Only a line with one of its hints is searched. The
// pattern's group, if it has one, is kept.
type shape struct {
	hints   []string
	pattern *regexp.Regexp
}

func newShape(hints, pattern string) shape {
	return shape{strings.Fields(hints), regexp.MustCompile(pattern)}
}

var shapes = []shape{
	newShape("AKIA ASIA", `A[KS]IA[0-9A-Z]{16}`),                                            // AWS
	newShape("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `(?:gh[pousr]_|github_pat_)\w{20,}`),   // GitHub
	newShape("glpat- pypi-A", `(?:glpat-|pypi-A)[\w-]{20,}`),                                // GitLab, PyPI
	newShape("sk-", `(^|[^A-Za-z0-9]|\\n)sk-[\w-]{16,}`),                                    // model providers
	newShape("k_live_ k_test_", `[sr]k_(?:live|test)_\w{16,}`),                              // Stripe
	newShape("xox xapp-", `(?:xox[a-z]|xapp)-[\w-]{10,}`),                                   // Slack
	newShape("AIza ya29.", `(?:AIza|ya29\.)[\w-]{30,}`),                                     // Google
	newShape("hf_ npm_ mayfly_", `(?:hf|npm|mayfly)_[A-Za-z0-9]{30,}`),                      // Hugging Face, npm, our own
	newShape("eyJ", `eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*`),                                      // JWT
	newShape("Bearer bearer", `([Bb]earer +)(?:[\w.~+/-]{16,}|[A-Za-z]*\d[\w.~+/-]{6,})=*`), // HTTP
	newShape("uthorization", `([Aa]uthorization['"]?: *['"]?(?:Basic|Token) +)[\w+/.-]+=*`), // HTTP
	newShape("://", `(://[^/\s:@'"]*:)[^/\s'"]+(@)`),                                        // a password in a URL
	newShape("environ({", `(environ\(\{)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'"}])+`),   // repr(os.environ)
}

func withoutTokens(line string) string {
	for _, s := range shapes {
		if slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(line, hint) }) {
			line = s.pattern.ReplaceAllString(line, "${1}"+redacted+"${2}")
		}
	}
	return line
}

var sensitiveEndings = strings.Fields("password passwd pwd secret token apikey api_key api-key secret_key access_key private_key credentials")

func isSensitive(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(sensitiveEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// isVariable is true of a name in the style of the environment's.
func isVariable(name string) bool {
	return len(name) >= 2 && !isDigit(name[0]) && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" ||
		strings.HasSuffix(name, "_proxy")
}

// withoutAssignments removes the value from NAME=value, and from password: "value".
// In a line of source, MAX=10 and token=tokens[0] are code and stay.
func withoutAssignments(line string, source bool) string {
	var clean strings.Builder
	literals, done := quoting{line: line}, 0
	for i := 0; i < len(line); i++ {
		if line[i] != '=' && line[i] != ':' {
			continue
		}
		before := strings.TrimRight(line[max(done, i-128):i], ` '"]`)
		start := len(before)
		for start > 0 && (isWord(before[start-1]) || before[start-1] == '-' && isSensitive(before)) {
			start--
		}
		if start > 0 && start < len(before) && before[start-1] == '\\' { // after a repr's line break
			start++
		}
		name, value := before[start:], len(line)-len(strings.TrimLeft(line[i+1:], " "))
		if name == "" || value == len(line) || line[value] == '=' {
			continue
		}
		tight := line[i] == '=' && value == i+1 && isWord(line[i-1]) && (!source || !literals.inCode(i))
		literal := isQuote(line[value]) && !strings.EqualFold(name, "token") // parsers speak of tokens
		if tight && isVariable(name) || (tight || literal) && isSensitive(name) {
			from, to := valueSpan(line, value)
			if from < to {
				clean.WriteString(line[done:from] + redacted)
				done, i = to, to-1
			}
		}
	}
	return clean.String() + line[done:]
}

// valueSpan is the inside of a quotation, or else a word.
func valueSpan(line string, at int) (from, to int) {
	if !isQuote(line[at]) {
		if n := strings.IndexAny(line[at:], " \t'\""); n >= 0 {
			return at, at + n
		}
		return at, len(line)
	}
	for to = at + 1; to < len(line) && line[to] != line[at]; to++ {
		if line[to] == '\\' {
			to++
		}
	}
	return at + 1, min(to, len(line))
}
