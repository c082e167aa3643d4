package upstream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is generous, because some hosts keep their history in the same file.
const maxFileBytes = 64 << 20

// An object is a JSON object whose members have yet to be read.
type object map[string]json.RawMessage

// readEntries returns, by name, the servers that are enabled and that the list mentions. The others are not checked,
// since the file is often a host's own, with entries that only that host understands.
func readEntries(path string, allow AllowList, logger *slog.Logger) ([]entry, error) {
	text, err := readJSON(path)
	if err != nil {
		return nil, err
	}
	servers, err := findServers(text)
	if err != nil {
		return nil, err
	}

	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if !allow.mentions(name) {
			continue
		}
		e, err := parseEntry(name, servers[name], path)
		if err != nil {
			return nil, fmt.Errorf("the server %q: %w", name, err)
		}
		if e.disabled {
			logger.Info("the MCP server is disabled", "server", name)
			continue
		}
		if len(e.ignored) > 0 {
			logger.Warn("mayfly ignores these keys of the MCP server", "server", name, "keys", e.ignored)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// readJSON takes what editors write: a byte order mark, UTF-16, comments, and commas at the ends of lists.
func readJSON(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, withoutPath(err)
	case len(text) > maxFileBytes:
		return nil, errors.New("it is over the limit of 64 MiB")
	case len(bytes.TrimSpace(text)) == 0:
		return nil, errors.New("it is empty")
	}

	// A comment on the last line needs the line's end.
	text, err = hujson.Standardize(append(text, '\n'))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %s", syntaxProblem(err))
	}
	return text, nil
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// syntaxProblem leaves out the bad value that the library quotes, which may be a secret.
func syntaxProblem(err error) string {
	problem := bytes.TrimPrefix([]byte(err.Error()), []byte("hujson: "))
	place, _, quotes := bytes.Cut(problem, []byte("invalid literal"))
	if quotes {
		return string(place) + `a value is malformed; text needs double quotes, and \\ for each backslash`
	}
	return string(problem)
}

// findServers looks where Claude and Cursor keep them, and then where VS Code does.
func findServers(text []byte) (object, error) {
	var root, settings object
	if json.Unmarshal(text, &root) != nil {
		return nil, errors.New(`it must be an object, such as {"mcpServers": {"NAME": {"command": "…"}}}`)
	}
	_ = json.Unmarshal(root["mcp"], &settings) // only VS Code's settings.json has it

	var all object
	for _, list := range []json.RawMessage{root["mcpServers"], root["servers"], settings["servers"]} {
		if list == nil {
			continue
		}
		var servers object
		if json.Unmarshal(list, &servers) != nil {
			return nil, errors.New("its servers must be an object, with a member for each")
		}
		if err := checkKeys(list); err != nil {
			return nil, err
		}
		if all == nil {
			all = object{}
		}
		for name, server := range servers {
			if all[name] != nil {
				return nil, fmt.Errorf("it has two servers named %q", name)
			}
			all[name] = server
		}
	}
	if all == nil {
		return nil, errors.New(`it has neither "mcpServers" nor "servers"`)
	}
	return all, nil
}

// checkKeys refuses a key that comes twice, of which one would be lost in silence.
func checkKeys(list json.RawMessage) error {
	_, err := jsontext.NewDecoder(bytes.NewReader(list)).ReadValue()
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("among its servers, %q comes twice", syntax.JSONPointer)
	}
	return fmt.Errorf("among its servers, %q is not UTF-8 text", syntax.JSONPointer)
}
