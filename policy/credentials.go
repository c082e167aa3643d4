package policy

import (
	"regexp"
	"strings"
)

// A tokenPattern finds one kind of credential by its shape.
type tokenPattern struct {
	// hints spare most lines the regular expression: a line is searched only if it contains one.
	hints []string
	// pattern is replaced by a mark. Its first group, if it has one, is kept before the
	// mark, and its second after it.
	pattern *regexp.Regexp
}

// newTokenPattern takes hints that are separated by spaces.
func newTokenPattern(hints, pattern string) tokenPattern {
	return tokenPattern{hints: strings.Fields(hints), pattern: regexp.MustCompile(pattern)}
}

var tokenPatterns = []tokenPattern{
	// AWS
	newTokenPattern("AKIA ASIA", `A[KS]IA[0-9A-Z]{16}`),
	// GitHub
	newTokenPattern("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `(?:gh[pousr]_|github_pat_)\w{20,}`),
	// GitLab and PyPI
	newTokenPattern("glpat- pypi-A", `(?:glpat-|pypi-A)[\w-]{20,}`),
	// Model providers
	newTokenPattern("sk-", `(^|[^A-Za-z0-9]|\\n)sk-[\w-]{16,}`),
	// Stripe
	newTokenPattern("k_live_ k_test_", `[sr]k_(?:live|test)_\w{16,}`),
	// Slack
	newTokenPattern("xox xapp-", `(?:xox[a-z]|xapp)-[\w-]{10,}`),
	// Google
	newTokenPattern("AIza ya29.", `(?:AIza|ya29\.)[\w-]{30,}`),
	// Hugging Face, npm and mayfly itself
	newTokenPattern("hf_ npm_ mayfly_", `(?:hf|npm|mayfly)_[A-Za-z0-9]{30,}`),
	// JSON Web Tokens
	newTokenPattern("eyJ", `eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*`),
	// HTTP's Authorization header
	newTokenPattern("Bearer bearer", `([Bb]earer +)(?:[\w.~+/-]{16,}|[A-Za-z]*\d[\w.~+/-]{6,})=*`),
	newTokenPattern("uthorization", `([Aa]uthorization['"]?: *['"]?(?:Basic|Token) +)[\w+/.-]+=*`),
	// A password in a URL
	newTokenPattern("://", `(://[^/\s:@'"]*:)[^/\s'"]+(@)`),
	// repr(os.environ)
	newTokenPattern("environ({", `(environ\(\{)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^'"}])+`),
}

func (p tokenPattern) mayMatch(line string) bool {
	for _, hint := range p.hints {
		if strings.Contains(line, hint) {
			return true
		}
	}
	return false
}

// withoutTokens redacts the credentials that have a known shape.
func withoutTokens(line string) string {
	for _, token := range tokenPatterns {
		if token.mayMatch(line) {
			line = token.pattern.ReplaceAllString(line, "${1}"+redacted+"${2}")
		}
	}
	return line
}

var (
	privateKeyStart = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----`)
	privateKeyEnd   = regexp.MustCompile(`-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----`)
	privateKeyBody  = regexp.MustCompile(`^\s*([\w+/=]*|[A-Za-z-]+: \S+)\s*$`) // base64, or a header
)

// A privateKeyRemover redacts PEM private keys, which may span lines.
type privateKeyRemover struct {
	inKey bool // an earlier line began a key that has not ended
}

// remove takes the next line. It reports false if the whole line was the rest of a key,
// for which an earlier line already has a mark.
func (r *privateKeyRemover) remove(line string) (_ string, keep bool) {
	if r.inKey {
		line, keep = r.skipRestOfKey(line)
		if !keep {
			return "", false
		}
	}

	var clean strings.Builder
	for strings.Contains(line, "-----BEGIN ") {
		start := privateKeyStart.FindStringIndex(line)
		if start == nil {
			break
		}
		clean.WriteString(line[:start[0]])
		clean.WriteString(redacted)
		line = line[start[1]:]

		end := privateKeyEnd.FindStringIndex(line)
		if end == nil {
			r.inKey = true
			return clean.String(), true
		}
		line = line[end[1]:]
	}
	return clean.String() + line, true
}

// skipRestOfKey returns the part of the line that comes after the open key, if any does.
func (r *privateKeyRemover) skipRestOfKey(line string) (rest string, keep bool) {
	if end := privateKeyEnd.FindStringIndex(line); end != nil {
		r.inKey = false
		rest = line[end[1]:]
		return rest, rest != ""
	}
	if privateKeyBody.MatchString(line) {
		return "", false
	}

	// The key was cut short. It must not hide the rest of the output.
	r.inKey = false
	return line, true
}
