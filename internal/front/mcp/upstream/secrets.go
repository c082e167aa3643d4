package upstream

import (
	"encoding/base64"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// minSecret is as for policy.secrets. Removing shorter values, such as "1" or "true", would garble every error.
const minSecret = 6

// newRedactor returns a function that removes from a text what the entries give to their servers.
func newRedactor(entries []entry) func(string) string {
	var secrets []string
	for _, e := range entries {
		secrets = append(secrets, e.secrets()...)
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < minSecret })
	sanitizer := policy.NewSanitizer(secrets)

	return func(text string) string {
		var clean strings.Builder
		w := sanitizer.Output(&clean)
		_, _ = io.WriteString(w, text) // a Builder never fails
		_ = w.Close()
		return clean.String()
	}
}

// secrets are whole values, and the parts of them that a server may quote alone. Nothing says which values are
// secret, so all are taken to be.
func (e entry) secrets() []string {
	values := slices.Concat(e.expanded, slices.Collect(maps.Values(e.env)), slices.Collect(maps.Values(e.headers)))
	if e.url != nil {
		values = append(values, e.url.String(), e.url.RequestURI())
	}

	secrets := slices.Clone(values)
	for _, value := range values {
		secrets = append(secrets, credentialsIn(value)...)
		for line := range strings.Lines(value) {
			secrets = append(secrets, strings.TrimSpace(line)) // the log has one line at a time
		}
	}
	for _, argument := range e.args {
		secrets = append(secrets, secretsOfURL(argument)...)
	}
	return secrets
}

// credentialsIn takes apart a URL, or a value such as "Bearer TOKEN".
func credentialsIn(value string) []string {
	words := strings.Fields(value)
	if len(words) != 2 {
		return secretsOfURL(value)
	}
	decoded, err := base64.StdEncoding.DecodeString(words[1])
	if err != nil || !strings.EqualFold(words[0], "Basic") {
		return words[1:]
	}
	user, password, _ := strings.Cut(string(decoded), ":")
	return []string{words[1], user, password}
}

func secretsOfURL(text string) []string {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return nil
	}
	password, _ := address.User.Password()
	secrets := []string{password}
	for _, values := range address.Query() {
		secrets = append(secrets, values...)
	}
	return secrets
}
