package upstream

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An AllowList says which tools are offered. An empty one allows none.
type AllowList []allowance

type allowance struct {
	text   string
	server *regexp.Regexp
	tool   *regexp.Regexp
}

// ParseAllowList reads entries of the form SERVER/TOOL, in either half of which * stands for any text.
func ParseAllowList(entries []string) (AllowList, error) {
	var list AllowList
	for _, text := range entries {
		text = strings.TrimSpace(text)
		// The last slash divides them, because registries give servers such names as "acme/shop".
		slash := strings.LastIndex(text, "/")
		if slash <= 0 || slash == len(text)-1 {
			return nil, fmt.Errorf("%q must be SERVER/TOOL, such as shop/get_orders or shop/*", text)
		}
		list = append(list, allowance{text: text, server: wildcard(text[:slash]), tool: wildcard(text[slash+1:])})
	}
	return list, nil
}

func wildcard(pattern string) *regexp.Regexp {
	literal := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd"))
	return regexp.MustCompile("^" + strings.ReplaceAll(literal, `\*`, ".*") + "$")
}

func (a allowance) matches(server, tool string) bool {
	return a.server.MatchString(server) && a.tool.MatchString(tool)
}

func (l AllowList) allows(server, tool string) bool {
	return slices.ContainsFunc(l, func(a allowance) bool { return a.matches(server, tool) })
}

// mentions reports whether any tool of the server could be allowed.
func (l AllowList) mentions(server string) bool {
	return slices.ContainsFunc(l, func(a allowance) bool { return a.server.MatchString(server) })
}

// unmatched returns the entries that match none of the functions.
func (l AllowList) unmatched(functions []Function) []string {
	var texts []string
	for _, a := range l {
		if !slices.ContainsFunc(functions, func(f Function) bool { return a.matches(f.Server, f.Original) }) {
			texts = append(texts, a.text)
		}
	}
	return texts
}
