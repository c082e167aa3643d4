package doctest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A step is a file to write, or a command to run.
type step struct {
	place string

	file    string
	content string

	command string
	output  string // what the page shows
	exit    int
}

// A script is the examples of one page that need the same things. They run in order, as in one terminal.
type script struct {
	steps []step
	code  goProgram
}

// scripts returns the page's scripts by what they need, such as "" or "docker,nats". Every block must be run, be
// checked in another way, or say why it cannot be.
func (p page) scripts() (map[string]*script, error) {
	scripts := map[string]*script{}
	for i := 0; i < len(p.blocks); i++ {
		b := p.blocks[i]
		if b.isNotRun() {
			continue
		}
		var output *string
		if i+1 < len(p.blocks) && p.blocks[i+1].language == "output" {
			i++
			output = &p.blocks[i].code
		}
		needs := b.attributes["needs"]
		if scripts[needs] == nil {
			scripts[needs] = &script{}
		}
		if err := scripts[needs].add(b, output); err != nil {
			return nil, fmt.Errorf("%s: %w", b.place, err)
		}
	}
	return scripts, nil
}

// isNotRun is true of diagrams, valid JSON, excerpts of the source, and examples that give a reason.
func (b block) isNotRun() bool {
	return b.language == "text" ||
		b.language == "json" && b.attributes["file"] == "" && json.Valid([]byte(b.code)) ||
		b.attributes["from"] != "" ||
		b.attributes["not-run"] != ""
}

// add appends a block's steps. The output is that of the next block, if that is one of output.
func (s *script) add(b block, output *string) error {
	exit, err := strconv.Atoi(cmp.Or(b.attributes["exit"], "0"))
	if err != nil {
		return err
	}

	switch {
	case b.attributes["file"] != "" && output == nil:
		s.steps = append(s.steps, step{place: b.place, file: b.attributes["file"], content: b.code})
	case b.language == "console" && output == nil:
		commands, err := parseTranscript(b)
		if err != nil {
			return err
		}
		commands[len(commands)-1].exit = exit
		s.steps = append(s.steps, commands...)
	case b.language == "python" && output != nil:
		command := "mayfly run example.py"
		for _, input := range strings.Fields(b.attributes["inputs"]) {
			command += " --file " + input
		}
		s.steps = append(s.steps,
			step{place: b.place, file: "example.py", content: b.code},
			step{place: b.place, command: command, output: *output, exit: exit})
	case b.language == "go" && output != nil:
		command := s.code.addStatements(b.code)
		s.steps = append(s.steps, step{place: b.place, command: command, output: *output})
	case b.language == "go":
		return s.code.addDeclarations(b.code)
	default:
		return errors.New(`this block cannot be run: see "Writing docs" in CONTRIBUTING.md`)
	}
	return nil
}

// parseTranscript splits a block into its commands. Each starts with "$ ", and goes on after a backslash.
func parseTranscript(b block) ([]step, error) {
	if !strings.HasPrefix(b.code, "$ ") {
		return nil, errors.New(`a transcript starts with "$ "`)
	}
	var steps []step
	for line := range strings.Lines(b.code) {
		if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
			steps = append(steps, step{place: b.place, command: command})
			continue
		}
		last := &steps[len(steps)-1]
		if strings.HasSuffix(last.command, "\\\n") {
			last.command += line
		} else {
			last.output += line
		}
	}
	return steps, nil
}

// matches reports whether a command's output is what the page shows. There, "…" stands for any text within a line,
// and on a line of its own for any number of lines. Spaces at the ends of lines do not count.
func matches(shown, got string) bool {
	pattern := "^"
	for line := range strings.Lines(tidy(shown)) {
		if strings.TrimSpace(line) == "…" {
			pattern += `(?:.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
		}
	}
	return regexp.MustCompile(pattern + "$").MatchString(tidy(got))
}

// tidy drops the space at the end of each line and of the text, and ends each line with a newline.
func tidy(text string) string {
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimRight(text, " \r\n")) {
		lines.WriteString(strings.TrimRight(line, " \r\n") + "\n")
	}
	return lines.String()
}

func TestOutputMustBeWhatIsShown(t *testing.T) {
	for _, c := range []struct {
		shown string
		got   string
		want  bool
	}{
		{shown: "42\n", got: "42  \n\n", want: true},
		{shown: "", got: "", want: true},
		{shown: "id … ok\n", got: "id 7 ok\n", want: true},
		{shown: "a\n…\nd\n", got: "a\nb\nc\nd\n", want: true},
		{shown: "42\n", got: "142\n"},
		{shown: "4.2\n", got: "412\n"},
		{shown: "42\n", got: "42\nwarning\n"},
		{shown: "", got: "error\n"},
		{shown: "id …\n", got: "id 7\nerror\n"},
		{shown: "a\n…\nd\n", got: "a\nb\n"},
	} {
		if matches(c.shown, c.got) != c.want {
			t.Errorf("matches(%q, %q) is not %v", c.shown, c.got, c.want)
		}
	}
}

func TestNoExampleGoesUnchecked(t *testing.T) {
	for _, text := range []string{
		"```\nmayfly run\n```\n",
		"```sh\nmayfly run\n```\n",
		"```console\nmayfly run\n```\n",
		"```python\nprint(1)\n```\n",
		"```go\nfmt.Println(1)\n```\n",
		"```output\n1\n```\n",
		"```json\n{,}\n```\n",
	} {
		if _, err := parsePage("page.md", text).scripts(); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}
