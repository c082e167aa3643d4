package soak

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	declared = regexp.MustCompile(`(?m)^func ((?:Test|Fuzz)\w+)\(|t\.Run\("([^"]+)"|^# case: (.+)`)
	cited    = regexp.MustCompile("`((?:Test|Fuzz)[A-Z][^`]*)`")
)

func TestTheDocsNameTestsThatExist(t *testing.T) {
	project := os.DirFS("..")
	read := func(name string) string {
		text, err := fs.ReadFile(project, name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	tests := map[string]bool{}
	err := fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		inSuite := strings.HasPrefix(name, "engines/enginetest/") && path.Ext(name) != ""
		if err != nil || !inSuite && !strings.HasSuffix(name, "_test.go") {
			return err
		}
		for _, m := range declared.FindAllStringSubmatch(read(name), -1) {
			if tests[m[1]] = true; inSuite && m[2] != "" {
				tests["TestSuite/"+strings.ReplaceAll(m[2], " ", "_")] = true
			} else if inSuite && m[3] != "" {
				tests["TestSuite/"+strings.TrimSuffix(path.Base(name), ".py")+"/"+strings.ReplaceAll(m[3], " ", "_")] = true
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	design, soak := read("docs/design.md"), read("docs/soak.md")
	for _, m := range cited.FindAllStringSubmatch(design+soak, -1) {
		if !tests[m[1]] {
			t.Errorf("there is no %s", m[1])
		}
	}
	for name := range tests {
		if strings.HasPrefix(name, "Fuzz") && !strings.Contains(soak, "`"+name+"`") {
			t.Errorf("docs/soak.md leaves out %s", name)
		}
	}
	_, promises, found := strings.Cut(design, "\n## The promises\n")
	if promises, _, _ = strings.Cut(promises, "\n## "); !found {
		t.Fatal("there are no promises")
	}
	for row := range strings.Lines(promises) {
		if strings.HasPrefix(row, "| ") && !strings.Contains(row, "| Proved by |") && !cited.MatchString(row) {
			t.Errorf("no test proves %s", row)
		}
	}
}
