package doctest

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// root is the repository.
const root = "../.."

// A page is one Markdown file.
type page struct {
	name    string // its path in the repository
	text    string
	blocks  []block
	links   []string
	anchors map[string]bool
	spans   []string // what stands between backquotes
}

// A block is fenced code. Its opening line has the language, and then attributes such as needs=docker.
type block struct {
	place      string // such as "docs/csv.md:12"
	language   string
	attributes map[string]string
	code       string
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func exists(name string) bool {
	_, err := os.Stat(filepath.Join(root, name))
	return err == nil
}

// manual returns every page.
func manual(t *testing.T) []page {
	t.Helper()
	names, err := fs.Glob(os.DirFS(root), "docs/*.md")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	var pages []page
	for _, name := range append(names, "README.md", "CONTRIBUTING.md", "SECURITY.md") {
		pages = append(pages, parsePage(name, read(t, name)))
	}
	return pages
}

func parsePage(name, content string) page {
	p := page{name: name, text: content, anchors: map[string]bool{}}
	source := []byte(content)
	visit := func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, parseBlock(name, source, node))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.anchors[anchor(string(node.Lines().Value(source)))] = true
		case *ast.CodeSpan:
			p.spans = append(p.spans, spanText(source, node))
		}
		return ast.WalkContinue, nil
	}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), visit) // visit returns no error
	return p
}

var attribute = regexp.MustCompile(`([\w-]+)=(?:"([^"]*)"|(\S+))`)

func parseBlock(pageName string, source []byte, node *ast.FencedCodeBlock) block {
	b := block{
		place:      pageName,
		language:   string(node.Language(source)),
		attributes: map[string]string{},
		code:       string(node.Lines().Value(source)),
	}
	if node.Info == nil {
		return b
	}
	line := 1 + bytes.Count(source[:node.Info.Segment.Start], []byte("\n"))
	b.place = fmt.Sprintf("%s:%d", pageName, line)
	for _, match := range attribute.FindAllStringSubmatch(string(node.Info.Value(source)), -1) {
		b.attributes[match[1]] = cmp.Or(match[2], match[3])
	}
	return b
}

func spanText(source []byte, span *ast.CodeSpan) string {
	var all strings.Builder
	for child := span.FirstChild(); child != nil; child = child.NextSibling() {
		all.Write(child.(*ast.Text).Value(source))
	}
	return strings.ReplaceAll(all.String(), "\n", " ")
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor returns the name that GitHub gives a heading.
func anchor(heading string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
