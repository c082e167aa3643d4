//go:build compat

package compat

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

func releasedConfig(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(fixtures, "config.toml"))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// releasedVariables returns each setting of the released config.toml as an environment variable with its default.
func releasedVariables(t *testing.T) map[string]string {
	t.Helper()
	var sections map[string]map[string]any
	if _, err := toml.DecodeFile(releasedConfig(t), &sections); err != nil {
		t.Fatal(err)
	}

	variables := map[string]string{}
	for section, settings := range sections {
		for key, value := range settings {
			variables[strings.ToUpper("MAYFLY_"+section+"_"+key)] = fmt.Sprint(value)
		}
	}
	return variables
}

func TestReleasedConfigFile(t *testing.T) {
	m := newInstall(t)
	if got := m.run("run", "--config", releasedConfig(t), "-c", "6 * 7"); got != "42\n" {
		t.Errorf("got %q", got)
	}

	// That proves something only while an unknown setting is an error.
	writeFile(t, filepath.Join(m.dir, "unknown.toml"), "[limits]\nunknown = 1\n")
	m.expect(2, "", "run", "--config", "unknown.toml", "-c", "6 * 7")
}

func TestReleasedVariables(t *testing.T) {
	m := newInstall(t)
	var all []string
	for name, value := range releasedVariables(t) {
		all = append(all, name+"="+value)
	}
	if got := m.with(all...).run("run", "-c", "6 * 7"); got != "42\n" {
		t.Errorf("got %q", got)
	}

	// That proves something only while an unknown variable is an error, and a known one has an effect.
	m.with("MAYFLY_LIMITS_UNKNOWN=1").expect(2, "", "run", "-c", "6 * 7")
	m.with("MAYFLY_POLICY_DENY=json,csv").expect(3, "", "run", "-c", "import csv")
}

// A variable that is no longer read would accept anything.
func TestVariablesAreParsed(t *testing.T) {
	m := newInstall(t)
	found := facts{}
	for name, value := range releasedVariables(t) {
		if value == "" || value == "[]" {
			continue // Any text is a valid name, path or list.
		}
		got := m.with(name+"=?").try("", "bans", "list")
		if got.exitCode == 2 && strings.Contains(got.stderr, name) {
			found.add("%s refuses a value of the wrong type", name)
		}
	}
	found.check(t, "variables.txt")
}
