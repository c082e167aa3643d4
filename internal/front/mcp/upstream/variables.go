package upstream

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	reference = regexp.MustCompile(`\$\{[^{}]*\}`)
	// This is ${NAME} and ${NAME:-default} as Claude Code has them, and ${env:NAME} as VS Code and Cursor do.
	fromEnvironment = regexp.MustCompile(`^(?:env:)?([A-Za-z_]\w*)(:-.*)?$`)
)

// variables expand what hosts expand in a file of servers. A bare $NAME stays as it is.
type variables struct {
	file string
	used []string // the values taken from the environment
}

func (v *variables) expand(text string) (string, error) {
	var firstError error
	expanded := reference.ReplaceAllStringFunc(text, func(found string) string {
		value, err := v.valueOf(found[len("${") : len(found)-len("}")])
		firstError = cmp.Or(firstError, err)
		return value
	})
	return expanded, firstError
}

func (v *variables) valueOf(name string) (string, error) {
	switch name {
	case "userHome":
		return os.UserHomeDir()
	case "workspaceFolder":
		return v.workspace()
	case "workspaceFolderBasename":
		folder, err := v.workspace()
		return filepath.Base(folder), err
	case "pathSeparator", "/":
		return string(filepath.Separator), nil
	}

	match := fromEnvironment.FindStringSubmatch(name)
	if match == nil {
		return "", fmt.Errorf("has ${%s}, which mayfly cannot fill in: use ${NAME}, for an environment variable", name)
	}
	value, isSet := os.LookupEnv(match[1])
	fallback, hasFallback := strings.CutPrefix(match[2], ":-")
	if value == "" && hasFallback {
		return fallback, nil
	}
	if !isSet {
		return "", fmt.Errorf("needs the variable %s, which is not set in mayfly's environment", match[1])
	}
	v.used = append(v.used, value)
	return value, nil
}

// workspace is the file's folder, or the one above if that is an editor's own.
func (v *variables) workspace() (string, error) {
	folder, err := filepath.Abs(filepath.Dir(v.file))
	if name := filepath.Base(folder); name == ".vscode" || name == ".cursor" {
		return filepath.Dir(folder), err
	}
	return folder, err
}
