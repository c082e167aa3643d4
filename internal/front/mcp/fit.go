package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A part is a text of a reply, with the name by which "truncated" knows it.
type part struct {
	name string
	text *string
}

// fit shortens the parts to share size bytes evenly, with what the short ones leave going to the long ones. It returns
// the names of those that it cut.
func fit(parts []part, size int) (cut []string) {
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Compare(len(*a.text), len(*b.text))
	})
	for i, p := range parts {
		share := size / (len(parts) - i)
		size -= min(share, len(*p.text))
		if len(*p.text) > share {
			*p.text = shorten(*p.text, share)
			cut = append(cut, p.name)
		}
	}
	return cut
}

// shorten keeps the head and the tail of a text that is longer than size bytes.
func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	head := strings.ToValidUTF8(text[:size/2], "")
	tail := strings.ToValidUTF8(text[len(text)-size/2:], "")
	return fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, len(text)-len(head)-len(tail), tail)
}
