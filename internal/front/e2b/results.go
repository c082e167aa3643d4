package e2b

import (
	"encoding/json"
	"strings"

	"github.com/mayfly-sandbox/mayfly"
)

// fields has the name that a result gives to each media type. Any other type goes in "extra".
var fields = map[string]string{
	"text/plain":             "text",
	"text/html":              "html",
	"text/markdown":          "markdown",
	"text/latex":             "latex",
	"image/svg+xml":          "svg",
	"image/png":              "png",
	"image/jpeg":             "jpeg",
	"application/pdf":        "pdf",
	"application/json":       "json",
	"application/javascript": "javascript",
	mayfly.TableForm:         "data",
	mayfly.ChartForm:         "chart",
}

// resultOf returns no fields for a bundle that only clears the output.
func resultOf(bundle *mayfly.Bundle) line {
	result := line{}
	if bundle == nil {
		return result
	}
	extra := map[string]json.RawMessage{}
	for mediaType, form := range bundle.Data {
		field, known := fields[mediaType]
		if !known {
			extra[mediaType] = form
			continue
		}
		result[field] = form
	}
	if len(extra) > 0 {
		result["extra"] = extra
	}

	var text string
	if json.Unmarshal(bundle.Data["text/plain"], &text) == nil {
		result["text"] = withoutQuotes(text)
	}
	return result
}

func mainResultOf(value *mayfly.Value) line {
	if value.Bundle == nil { // a limit has dropped it
		return line{"text": withoutQuotes(value.Text)}
	}
	result := resultOf(value.Bundle)
	if _, has := result["json"]; !has && len(result) > 0 && isListOrDict(value) {
		result["json"] = value.JSON
	}
	return result
}

// isListOrDict goes by the first character of both forms, which differ for a tuple, a set or a table.
func isListOrDict(value *mayfly.Value) bool {
	if len(value.JSON) == 0 {
		return false
	}
	first := string(value.JSON[:1])
	return (first == "[" || first == "{") && strings.HasPrefix(value.Text, first)
}

// withoutQuotes does what E2B does to the repr of a string. Its escapes stay.
func withoutQuotes(text string) string {
	if len(text) < 2 {
		return text
	}
	first, last := text[0], text[len(text)-1]
	if first == last && (first == '\'' || first == '"') {
		return text[1 : len(text)-1]
	}
	return text
}
