package doctest

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// sources returns the content of the project's own code and settings, by path. Since the test reads them, go test
// runs it again when one changes, although it builds the command in another process.
func sources(t *testing.T) map[string]string {
	t.Helper()
	kinds := []string{".go", ".py", ".c", ".sh", ".toml", ".yaml", ".service", ".md", ".mod", ".csv"}
	built := []string{"bin", "dist", "results"}
	all := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(built, name)) {
			return fs.SkipDir
		}
		if !entry.IsDir() && slices.Contains(kinds, path.Ext(name)) {
			all[name] = read(t, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for _, name := range []string{"clients/python/README.md", "clients/typescript/README.md"} {
		pages = append(pages, parsePage(name, read(t, name)))
	}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, heading, _ := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = path.Join(path.Dir(p.name), file)
			}
			switch {
			case !exists(target):
				t.Errorf("%s links to %s, which does not exist", p.name, link)
			case heading != "" && !parsePage(target, read(t, target)).anchors[heading]:
				t.Errorf("%s links to %s, which has no such heading", p.name, link)
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	readme := parsePage("README.md", read(t, "README.md"))
	for _, p := range manual(t) {
		if p.name != readme.name && !slices.Contains(readme.links, p.name) {
			t.Errorf("README.md leaves out %s", p.name)
		}
	}
}

func TestPagesThatTheCodeNamesExist(t *testing.T) {
	pageName := regexp.MustCompile(`\bdocs/[\w-]+\.md`)
	for name, content := range sources(t) {
		for _, named := range pageName.FindAllString(content, -1) {
			if !exists(named) {
				t.Errorf("%s names %s, which does not exist", name, named)
			}
		}
	}
}

func TestExcerptsAreInTheSource(t *testing.T) {
	withoutLayout := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			file := b.attributes["from"]
			if file != "" && !strings.Contains(withoutLayout(read(t, file)), withoutLayout(b.code)) {
				t.Errorf("%s: this is not in %s", b.place, file)
			}
		}
	}
}

func TestNamedFilesExist(t *testing.T) {
	looksLikeAPath := regexp.MustCompile(`^([a-z]+)/[\w./-]*$`)
	for _, p := range manual(t) {
		for _, span := range p.spans {
			match := looksLikeAPath.FindStringSubmatch(span)
			if match == nil || slices.Contains([]string{"bin", "dist", "results"}, match[1]) {
				continue
			}
			if exists(match[1]) && !exists(span) {
				t.Errorf("%s names %s, which does not exist", p.name, span)
			}
		}
	}
}

func TestNamedSettingsExist(t *testing.T) {
	var settings map[string]map[string]any
	if _, err := toml.Decode(read(t, "config.toml"), &settings); err != nil {
		t.Fatal(err)
	}
	looksLikeASetting := regexp.MustCompile(`^([a-z]+)\.([a-z_]+)( = .*)?$`)
	for _, p := range manual(t) {
		for _, span := range p.spans {
			match := looksLikeASetting.FindStringSubmatch(span)
			if match == nil || match[2] == "go" || match[2] == "py" {
				continue
			}
			if section := settings[match[1]]; section != nil && section[match[2]] == nil {
				t.Errorf("%s names %s, which config.toml does not have", p.name, span)
			}
		}
	}
}

func TestNamedMakeTargetsExist(t *testing.T) {
	makefile := read(t, "Makefile")
	makeCommand := regexp.MustCompile(`(?m)^make ([\w-]+)`)
	for _, p := range manual(t) {
		var commands []string
		for _, b := range p.blocks {
			commands = append(commands, b.code)
		}
		for _, match := range makeCommand.FindAllStringSubmatch(strings.Join(append(commands, p.spans...), "\n"), -1) {
			if !strings.Contains(makefile, "\n"+match[1]+":") {
				t.Errorf("%s names make %s, which the Makefile does not have", p.name, match[1])
			}
		}
	}
}

// declaredTests returns the names that "go test -run" takes: every test and fuzz target, and each part of the suite
// that all engines pass.
func declaredTests(t *testing.T) map[string]bool {
	function := regexp.MustCompile(`(?m)^func ((?:Test|Fuzz)\w+)\(`)
	subtest := regexp.MustCompile(`t\.Run\("([^"]+)"`)
	pythonCase := regexp.MustCompile(`(?m)^# case: (.+)`)

	tests := map[string]bool{}
	collect := func(pattern *regexp.Regexp, content, prefix string) {
		for _, match := range pattern.FindAllStringSubmatch(content, -1) {
			tests[prefix+strings.ReplaceAll(match[1], " ", "_")] = true
		}
	}
	for name, content := range sources(t) {
		if strings.HasSuffix(name, "_test.go") {
			collect(function, content, "")
		}
		if strings.HasPrefix(name, "engines/enginetest/") {
			collect(subtest, content, "TestSuite/")
			collect(pythonCase, content, "TestSuite/"+strings.TrimSuffix(path.Base(name), ".py")+"/")
		}
	}
	return tests
}

func TestTheDocsNameTestsThatExist(t *testing.T) {
	tests := declaredTests(t)
	testName := regexp.MustCompile(`^(Test|Fuzz)[A-Z]`)
	for _, p := range manual(t) {
		for _, span := range p.spans {
			if testName.MatchString(span) && !tests[span] {
				t.Errorf("%s names %s, and there is no such test", p.name, span)
			}
		}
	}
}

func TestEveryFuzzTargetIsListed(t *testing.T) {
	soak := read(t, "docs/soak.md")
	for name := range declaredTests(t) {
		if strings.HasPrefix(name, "Fuzz") && !strings.Contains(soak, "`"+name+"`") {
			t.Errorf("docs/soak.md leaves out %s", name)
		}
	}
}

func TestEveryPromiseNamesATest(t *testing.T) {
	_, promises, found := strings.Cut(read(t, "docs/threat-model.md"), "\n## The promises\n")
	if !found {
		t.Fatal("there are no promises")
	}
	promises, _, _ = strings.Cut(promises, "\n## ")
	citation := regexp.MustCompile("`(Test|Fuzz)[A-Z]")
	for row := range strings.Lines(promises) {
		isPromise := strings.HasPrefix(row, "| ") && !strings.Contains(row, "| Proved by |")
		if isPromise && !citation.MatchString(row) {
			t.Errorf("no test proves %s", row)
		}
	}
}
