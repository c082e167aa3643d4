package e2b

import (
	"net/http"
	"path"
	"strings"

	"github.com/mayfly-sandbox/mayfly/internal/front/web"
)

const (
	home = "/home/user"

	// dataFolder is what home links to. Code that asks for a file's absolute path is given one in here.
	dataFolder = "/mnt/data"
)

// relativePath returns the name that a path has in the sandbox's notebook, which is empty for home itself.
func relativePath(given string) (string, error) {
	absolute := path.Clean(given)
	switch {
	case given == "~" || strings.HasPrefix(given, "~/"):
		absolute = path.Join(home, given[1:])
	case !path.IsAbs(given):
		absolute = path.Join(home, given)
	}
	for _, top := range []string{home, dataFolder} {
		if name, isInside := strings.CutPrefix(absolute+"/", top+"/"); isInside {
			return strings.TrimSuffix(name, "/"), nil
		}
	}
	const problem = "%.200q is outside %s, which has all of a sandbox's files"
	return "", web.Refusal(http.StatusBadRequest, problem, given, home)
}

// pathInHome is relativePath for something that home itself cannot be, such as a file.
func pathInHome(given string) (string, error) {
	name, err := relativePath(given)
	if err == nil && name == "" {
		return "", web.Refusal(http.StatusBadRequest, "this needs the path of something in %s, not %.200q", home, given)
	}
	return name, err
}

func absolutePath(name string) string { return path.Join(home, name) }
