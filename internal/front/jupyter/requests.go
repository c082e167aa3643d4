package jupyter

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mayfly-sandbox/mayfly"
)

// This file answers the requests that run no code.

func (t *task) kernelInfo() (object, error) {
	python := t.exchange.Site.Sandbox.PythonVersion()
	return object{
		"status":                 "ok",
		"protocol_version":       protocolVersion,
		"implementation":         "mayfly",
		"implementation_version": t.server.version,
		"banner":                 "Python " + python + " in mayfly. Each cell runs in a new sandbox, with no network.",
		"help_links":             []object{},
		"debugger":               false,
		"language_info": object{
			"name":               "python",
			"version":            python,
			"mimetype":           "text/x-python",
			"file_extension":     ".py",
			"pygments_lexer":     "ipython3",
			"codemirror_mode":    object{"name": "ipython", "version": 3},
			"nbconvert_exporter": "python",
		},
	}, nil
}

func (t *task) interrupt() (object, error) {
	x := t.exchange
	return object{"status": "ok"}, x.Site.Sandbox.InterruptKernel(x.Context(), t.kernelID)
}

func (t *task) shutdown() (object, error) {
	var asked struct {
		Restart bool `json:"restart"`
	}
	if err := t.decode(&asked); err != nil {
		return nil, err
	}
	x := t.exchange
	content := object{"status": "ok", "restart": asked.Restart}
	if asked.Restart {
		_, err := t.server.restartKernel(x, t.kernelID)
		return content, err
	}

	if err := x.Site.Sandbox.DeleteKernel(x.Context(), t.kernelID); err != nil {
		return nil, err
	}
	t.server.hub.kernelIsGone(t.kernelID)
	return content, nil
}

// closeComm does what the protocol asks of a kernel that does not know a comm's target. No process stays to serve one.
func (t *task) closeComm() (object, error) {
	var opened struct {
		ID string `json:"comm_id"`
	}
	if err := t.decode(&opened); err != nil {
		return nil, err
	}
	t.announce()
	t.publish("comm_close", object{"comm_id": opened.ID, "data": object{}})
	return nil, nil
}

// complete offers the notebook's variables. It does not complete attributes, which would take running the code.
func (t *task) complete() (object, error) {
	var asked struct {
		Code   string `json:"code"`
		Cursor int    `json:"cursor_pos"` // in characters
	}
	if err := t.decode(&asked); err != nil {
		return nil, err
	}
	end := 0
	before := asked.Code
	for i := range asked.Code {
		if end >= asked.Cursor {
			before = asked.Code[:i]
			break
		}
		end++
	}
	rest := strings.TrimRightFunc(before, inName)
	prefix := before[len(rest):]

	matches := []string{}
	if !strings.HasSuffix(rest, ".") {
		var err error
		matches, err = t.variables(prefix)
		if err != nil {
			return nil, err
		}
	}
	start := end - utf8.RuneCountInString(prefix)
	content := object{"status": "ok", "matches": matches, "metadata": object{}}
	content["cursor_start"] = start
	content["cursor_end"] = end
	return content, nil
}

func (t *task) variables(prefix string) ([]string, error) {
	x := t.exchange
	kernel, err := x.Site.Sandbox.FindKernel(x.Context(), t.kernelID)
	if err != nil {
		return nil, err
	}
	names := []string{}
	notebook, err := x.Site.Sandbox.InspectNotebook(x.Context(), kernel.User, kernel.Notebook)
	if errors.Is(err, mayfly.ErrNoNotebook) {
		return names, nil
	}
	if err != nil {
		return nil, err
	}
	for _, item := range notebook.Contents {
		isVariable := item.Kind == "data" || item.Kind == "import" || item.Kind == "definition"
		if isVariable && isName(item.Name) && strings.HasPrefix(item.Name, prefix) {
			names = append(names, item.Name)
		}
	}
	return names, nil
}

func inName(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

// isName reports whether the text could be the name of a variable.
func isName(text string) bool { return strings.TrimFunc(text, inName) == "" }
