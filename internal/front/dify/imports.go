package dify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Dify's sandbox has HTTP clients, and many nodes import one that they never use. Here that import alone would get a
// node denied, so it is taken out. A node that does use one is left as it is, and is denied before any of it runs.

var httpClients = []string{"aiohttp", "http.client", "httpx", "requests", "urllib.request", "urllib3"}

var (
	// importLine matches an import that has a line to itself. Its first group is the statement.
	importLine = regexp.MustCompile(
		`(?m)^[ \t]*((?:from[ \t]+(?P<from>[\w.]+)[ \t]+)?import[ \t]+(?P<list>[\w., \t]*\w))[ \t]*(?:#.*)?\r?$`)

	// comment matches a line that ends in a comment, and has no sign of a string. The group is the code before it.
	comment = regexp.MustCompile(`(?m)^([^#'"{\n]*)#[^'"{\n]*$`)

	// clientPackage spares most code the search.
	clientPackage = regexp.MustCompile(`http|requests|urllib`)

	word = regexp.MustCompile(`\w+`)
)

// An edit replaces a statement. The lines of the code keep their numbers.
type edit struct {
	start, end int
	text       string
}

// withoutUnusedClients returns the code without its imports of HTTP clients that it never mentions again.
//
// What looks like an import may be a line of a string, which must not change. So each is first replaced by the import
// of a marker, and importsOf, which asks Python's own parser, says which of the markers are really imported.
func withoutUnusedClients(code string, importsOf func(code string) ([]string, error)) (string, error) {
	candidates := findUnusedClients(code)
	if len(candidates) == 0 {
		return code, nil
	}
	marked := slices.Clone(candidates)
	for i := range marked {
		marked[i].text = "import " + marker(i)
	}
	imports, err := importsOf(apply(code, marked))
	if err != nil {
		return "", err
	}
	slices.Sort(imports)

	var confirmed []edit
	for i, candidate := range candidates {
		if _, found := slices.BinarySearch(imports, marker(i)); found {
			confirmed = append(confirmed, candidate)
		}
	}
	return apply(code, confirmed), nil
}

func marker(i int) string { return fmt.Sprintf("sys.unused_import_%d", i) }

// findUnusedClients returns the edits, in order.
func findUnusedClients(code string) []edit {
	if !clientPackage.MatchString(code) {
		return nil
	}
	mentioned := wordsBesideImports(code)

	var edits []edit
	for _, match := range importLine.FindAllStringSubmatchIndex(code, -1) {
		from := string(importLine.ExpandString(nil, "$from", code, match))
		items := strings.Split(string(importLine.ExpandString(nil, "$list", code, match)), ",")
		kept := slices.DeleteFunc(slices.Clone(items), func(item string) bool {
			return isUnusedClient(from, item, mentioned)
		})
		if len(kept) < len(items) {
			edits = append(edits, edit{start: match[2], end: match[3], text: importStatement(from, kept)})
		}
	}
	return edits
}

// wordsBesideImports also has the words of strings, since code can look a variable up by its name.
func wordsBesideImports(code string) map[string]bool {
	code = importLine.ReplaceAllString(code, "")
	code = comment.ReplaceAllString(code, "$1")
	words := map[string]bool{}
	for _, w := range word.FindAllString(code, -1) {
		words[w] = true
	}
	return words
}

// isUnusedClient takes an item of an import's list, such as "requests" or "get as fetch".
func isUnusedClient(from, item string, mentioned map[string]bool) bool {
	words := strings.Fields(item)
	if len(words) == 0 {
		return false
	}
	imported := words[0]
	if from != "" {
		imported = from + "." + imported
	}
	isClient := slices.ContainsFunc(httpClients, func(client string) bool {
		return strings.HasPrefix(imported+".", client+".")
	})
	variable, _, _ := strings.Cut(words[len(words)-1], ".")
	return isClient && !mentioned[variable]
}

func importStatement(from string, items []string) string {
	if len(items) == 0 {
		return "pass"
	}
	statement := "import " + strings.TrimSpace(strings.Join(items, ","))
	if from == "" {
		return statement
	}
	return "from " + from + " " + statement
}

func apply(code string, edits []edit) string {
	var edited strings.Builder
	done := 0
	for _, e := range edits {
		edited.WriteString(code[done:e.start])
		edited.WriteString(e.text)
		done = e.end
	}
	edited.WriteString(code[done:])
	return edited.String()
}
