package notebook

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
)

const fuzzPart = "a part's content"

func addReports(f *testing.F) {
	honest := fmt.Sprintf(`{
		"variables": {
			"j": {"kind": "import", "module": "json"},
			"f": {"kind": "definition", "source": "def f(): pass"}
		},
		"groups": [{"types": {"x": "list"}, "data": "[]", "parts": ["%s"], "needs": ["numpy", "os"], "uses": ["f"]}]
	}`, digest.Text(fuzzPart))
	const shadowing = `{
		"gone": ["j"],
		"variables": {
			"j": {"kind": "definition", "source": "1"},
			"print": {"kind": "import", "module": "os", "attribute": "system"}
		}
	}`
	const importingWritten = `{
		"removed": ["own.py"],
		"variables": {"o": {"kind": "import", "module": "own"}, "x": {"kind": "left"}},
		"failed": {"y": "z"}
	}`
	const badGroup = `{"groups": [{"types": {"len": "T", "__builtins__": "dict"}, "parts": ["none"], "uses": ["f"]}]}`
	const withStates = `{
		"groups": [{"states": ["f", "j", "x", "unknown"], "data": "1", "uses": ["f"]}],
		"folders": ["a", "../b"],
		"lost": {"/tmp/a": "why"}
	}`
	tooBig := `{"groups": [{"types": {"a": ""}, "data": "` + strings.Repeat("1", 600) + `"}]}`

	f.Add(honest, shadowing, "a.txt", true)
	f.Add(honest, importingWritten, "own.py", false)
	f.Add(honest, withStates, "a.txt", true)
	f.Add(withUnnamed(), shadowing, "a.txt", true)
	f.Add(withUnnamed(), honest, "a.txt", false)
	f.Add(badGroup, tooBig, "a.pyc", true)
}

func withUnnamed() string {
	const source = "1"
	return fmt.Sprintf(`{
		"variables": {
			"%[1]s": {"kind": "definition", "source": "%[2]s"},
			"%[3]s": {"kind": "definition", "source": "not what it is named after"},
			"result:1": {"kind": "import", "module": "os"},
			"setting:random": {"kind": "definition", "source": "1"}
		},
		"groups": [
			{"types": {"x": "", "len": "", "figure:current": ""}, "data": "1", "uses": ["%[1]s"]},
			{"types": {"y": "", "a:b": ""}, "data": "2", "uses": ["%[3]s"]}
		],
		"settings": {"numpy": "1", "os": "1"}
	}`, codeName(source), source, codeName("2"))
}

// Two steps forge their reports. What is kept must still keep the rules that make a later step safe.
func FuzzReport(f *testing.F) {
	addReports(f)
	f.Fuzz(func(t *testing.T, first, second, file string, definitions bool) {
		limits := Limits{Bytes: 500, Files: 2, Count: 1, Steps: 1, Definitions: definitions}
		notebooks := NewStore(teststore.Open(t), limits)
		rules := &rules{t: t, limits: limits, imported: map[string]string{}}
		for i, text := range []string{first, second} {
			report, err := DecodeReport([]byte(text))
			if err != nil {
				continue
			}
			step := begin(t, notebooks)
			sendPart(t, step, fuzzPart)
			finish(t, step, report, output(strings.ToValidUTF8(file, ""), file))

			step, err = notebooks.Peek(t.Context(), "ana", "n")
			must(t, err)
			if err := rules.check(step); err != nil {
				t.Fatalf("after step %d: %v\n%+v", i+1, err, step.State)
			}
		}
	})
}

// rules checks one notebook's states, in order.
type rules struct {
	t        *testing.T
	limits   Limits
	imported map[string]string // the top-level module that each name has been imported from
}

// check names a rule that the step's state breaks.
func (r *rules) check(step *Step) error {
	state := step.State
	size := state.Size()
	step.needed = map[string]bool{}
	for name := range state.Variables {
		if err := r.checkVariable(state, name); err != nil {
			return fmt.Errorf("%q %w", name, err)
		}
		step.needed[name] = true
		size -= int64(len(name)) // the number of variables bounds these
	}
	for hash := range state.blobs() {
		if _, err := step.blobPath(r.t.Context(), hash); err != nil {
			return err
		}
	}
	for name := range state.Files {
		if strings.HasSuffix(name, ".pyc") || strings.HasSuffix(name, ".so") {
			return fmt.Errorf("%q could be loaded unread", name)
		}
	}

	plan, err := step.Restore()
	if err != nil || !json.Valid(plan) || size > r.limits.Bytes || len(state.Files) > r.limits.Files {
		return fmt.Errorf("it has %d bytes, and its plan is %s: %w", size, plan, err)
	}
	return nil
}

func (r *rules) checkVariable(state State, name string) error {
	v := state.Variables[name]
	group, grouped := state.Groups[v.Group]
	knownKind := slices.Contains([]string{Data, Import, Definition, Left}, v.Kind)
	needsGroup := v.Kind == Data || (v.Kind == Definition && v.Group != "")
	isCode := v.Kind == Import || v.Kind == Definition || len(group.Uses) > 0
	earlier, wasImported := r.imported[name]
	replacesImport := wasImported && (v.Kind != Import || topModule(v.Module) != earlier)
	unknownLibrary := func(library string) bool { return !slices.Contains(libraries, library) }

	wellNamed := isVariableName(name) && knownKind
	if isUnnamed(name) {
		wellNamed = isWellNamed(name, v)
	}

	switch {
	case !wellNamed || grouped != needsGroup:
		return errors.New("is not well formed")
	case isCode && (isBuiltin(name) || replacesImport):
		return errors.New("stands in for what innocent code would call")
	case isCode && v.Kind != Import && !r.limits.Definitions:
		return errors.New("is code")
	case slices.ContainsFunc(group.Needs, unknownLibrary):
		return errors.New("imports what it likes")
	case v.Kind == Import:
		r.imported[name] = topModule(v.Module)
	}
	return nil
}

// isWellNamed reports whether a name with a colon suits its variable.
func isWellNamed(name string, v Variable) bool {
	setting, isSetting := strings.CutPrefix(name, settingPrefix)
	switch {
	case isSetting:
		return slices.Contains(settingNames, setting) && (v.Kind == Setting || v.Kind == Left)
	case isHeldCode(name):
		return v.Kind == Left || v.Kind == Definition && name == codeName(v.Source)
	}
	return (isResult(name) || name == currentFigure) && (v.Kind == Data || v.Kind == Left)
}
