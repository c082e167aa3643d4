//go:build compat

package compat

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	subcommandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	// The groups are the shorthand, the name, and the placeholder of the value.
	flagLine = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[a-z-]+)( \S+)?  `)
)

// flagSamples tell the types of flags apart, since the help shows a placeholder and not the type.
var flagSamples = []string{"true", "7", "1.5", "5s", "128MiB", "name=value"}

func TestCommandsAndFlags(t *testing.T) {
	found := facts{}
	describeCommand(newInstall(t), found, nil)
	found.check(t, "commands.txt")
}

// describeCommand adds the command at the path, its flags, and the commands beneath it.
func describeCommand(m *install, found facts, path []string) {
	name := strings.Join(append([]string{"mayfly"}, path...), " ")
	help := m.run(append(slices.Clone(path), "--help")...)
	found.add("%s exists", name)

	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
		shorthand, flag, placeholder := match[1], match[2], match[3]
		if shorthand != "" {
			found.add("%s %s has the shorthand %s", name, flag, shorthand)
		}
		if placeholder == "" {
			found.add("%s %s needs no value", name, flag)
			continue
		}
		found.add("%s %s takes a value", name, flag)
		if flag == "--config" && len(path) > 0 {
			continue // It is the root's flag, so its type is known.
		}
		for _, sample := range flagSamples {
			// With --help the flags are parsed and nothing is done.
			args := append(slices.Clone(path), flag+"="+sample, "--help")
			if m.try("", args...).exitCode == 0 {
				found.add("%s %s accepts %s", name, flag, sample)
			}
		}
	}

	_, subcommands, _ := strings.Cut(help, "\nAvailable Commands:\n")
	subcommands, _, _ = strings.Cut(subcommands, "\n\n")
	for _, match := range subcommandLine.FindAllStringSubmatch(subcommands, -1) {
		describeCommand(m, found, append(slices.Clone(path), match[1]))
	}
}

// volatile names the JSON members that differ from run to run, or are prose for people.
var volatile = []string{
	"id", "run", "time", "created", "expires", "key", "usage", "execution_time", "executor_pod_name",
	"message", "traceback", "reason", "detail", "bytes",
}

func TestExitCodesAndJSONOutput(t *testing.T) {
	m := newInstall(t)
	writeFile(t, filepath.Join(m.dir, "other.txt"), "other")
	const listInputs = "import os; print(sorted(os.listdir())); open('out.txt', 'w').write('written')"

	found := facts{}
	for _, c := range []struct {
		name  string
		stdin string
		args  []string
	}{
		{name: "success", args: []string{"run", "--json", "-f", "sales.csv", "-f", "other.txt", "-c", listInputs}},
		{name: "script on stdin", stdin: "6 * 7", args: []string{"run", "-", "--json"}},
		{name: "exception", args: []string{"run", "--json", "-c", "1 / 0"}},
		{name: "wrong usage", args: []string{"run", "--no-such-flag"}},
		{name: "denied", args: []string{"run", "--json", "-c", "import subprocess"}},
		{name: "unavailable", args: []string{"run", "--json", "--engine", "gvisor", "-c", "1"}},
		{name: "timeout", args: []string{"run", "--json", "--timeout", "50ms", "-c", "while True: pass"}},
		{name: "explain", args: []string{"explain", "--json", "-c", "import json"}},
		{name: "batch", stdin: `{"code": "input()", "stdin": "typed"}` + "\nnonsense\n", args: []string{"batch"}},
		{
			name: "describe",
			args: []string{"describe", "sales.csv", "--json", "--option", "header=true", "--option", "delimiter=,"},
		},
		{name: "keys create", args: []string{"keys", "create", "app", "--json", "--rate", "1.5"}},
	} {
		got := m.try(c.stdin, c.args...)
		found.add("%s: exits %d", c.name, got.exitCode)
		found.addJSON(c.name+": lines", decodeLines(t, got.stdout), volatile)
	}
	found.check(t, "output.txt")
}
