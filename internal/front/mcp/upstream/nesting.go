package upstream

import (
	"errors"
	"os"
	"strings"
)

// A host's own file lists mayfly, with the flag that names that file, so each mayfly would start another. Two guards
// stop the second one. A wrapper that clears the environment defeats the first, and a proxy that gives its own name
// defeats the second.
const (
	nestedVariable = "STARTED_BY_MAYFLY_MCP"
	clientName     = "mayfly"
)

var errNested = errors.New("this mayfly was started as a server of another, so it starts no servers of its own")

func checkNotNested() error {
	if os.Getenv(nestedVariable) != "" {
		return errNested
	}
	return nil
}

// CheckClient returns an error if a client of that name is itself a mayfly. A proxy may have added words to the name.
func CheckClient(name string) error {
	if first, _, _ := strings.Cut(name, " "); first == clientName {
		return errNested
	}
	return nil
}
