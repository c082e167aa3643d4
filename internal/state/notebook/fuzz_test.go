package notebook

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/state/sqlite"
)

// Two steps forge their reports. What is kept must still keep the rules that make a later step safe.
func FuzzReport(f *testing.F) {
	const part = "a part's content"
	honest := fmt.Sprintf(`{"variables": {"j": {"kind": "import", "module": "json"}, "f": {"kind": "definition", "source": "def f(): pass"}},
		"groups": [{"types": {"x": "list"}, "data": "[]", "parts": ["%x"], "needs": ["numpy", "os"], "uses": ["f"]}]}`, sha256.Sum256([]byte(part)))
	f.Add(honest, `{"gone": ["j"], "variables": {"j": {"kind": "definition", "source": "1"}, "print": {"kind": "import", "module": "os", "attribute": "system"}}}`, "a.txt", true)
	f.Add(honest, `{"removed": ["own.py"], "variables": {"o": {"kind": "import", "module": "own"}, "x": {"kind": "left"}}, "failed": {"y": "z"}}`, "own.py", false)
	f.Add(`{"groups": [{"types": {"len": "T", "__builtins__": "dict"}, "parts": ["none"], "uses": ["f"]}]}`, `{"groups": [{"types": {"a": ""}, "data": "`+strings.Repeat("1", 600)+`"}]}`, "a.pyc", true)
	f.Fuzz(func(t *testing.T, first, second, file string, definitions bool) {
		s, err := sqlite.Open(t.Context(), "", 0)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		limits := Limits{Bytes: 500, Files: 2, Count: 1, Steps: 1, Definitions: definitions}
		notebooks, imported := NewStore(s, limits), map[string]string{}
		for i, report := range []string{first, second} {
			step, err := notebooks.Begin(t.Context(), "user", "notebook", nil)
			if err != nil {
				t.Fatal(err)
			}
			step.Prepare(nil, func(string) bool { return false }, 1<<20)
			_, _ = step.Restore()
			_ = step.AppendPart([]byte(part))
			step.FinishPart()
			var decoded Report
			if json.Unmarshal([]byte(report), &decoded) == nil {
				step.Save(decoded)
			}
			if step.Saved() {
				made := Content{File{Hash: digest.Text(file), Size: int64(len(file)), Written: true}, strings.ToValidUTF8(file, ""), strings.NewReader(file)}
				_, err = step.Commit(t.Context(), fmt.Sprint(i), "success", []Content{made})
			}
			if step.End(); err != nil {
				t.Fatalf("step %d was not kept: %v", i+1, err)
			}
			if step, err = notebooks.Peek(t.Context(), "user", "notebook"); err != nil {
				t.Fatalf("after step %d: %v", i+1, err)
			} else if err := broken(t, step, limits, imported); err != nil {
				t.Fatalf("after step %d: %v\n%+v", i+1, err, step.State)
			}
		}
	})
}

// broken names a rule that the state breaks. It adds to what each name has been imported as.
func broken(t *testing.T, step *Step, limits Limits, imported map[string]string) error {
	s, size := step.State, step.State.Size()
	step.reached = map[string]bool{}
	for name, v := range s.Variables {
		group, grouped := s.Groups[v.Group]
		runs := v.Kind == Import || v.Kind == Definition || len(group.Uses) > 0
		earlier, wasImported := imported[name]
		switch step.reached[name] = true; {
		case !isVariableName(name) || !slices.Contains([]string{Data, Import, Definition, Left}, v.Kind) || grouped != (v.Kind == Data):
			return fmt.Errorf("%q is not well formed", name)
		case runs && isBuiltin(name), runs && wasImported && (v.Kind != Import || strings.Split(v.Module, ".")[0] != earlier):
			return fmt.Errorf("%q stands in for what innocent code would call", name)
		case runs && v.Kind != Import && !limits.Definitions:
			return fmt.Errorf("%q is code", name)
		case slices.ContainsFunc(group.Needs, func(library string) bool { return !slices.Contains(libraries, library) }):
			return fmt.Errorf("%q imports what it likes", name)
		case v.Kind == Import:
			imported[name] = strings.Split(v.Module, ".")[0]
		}
		size -= int64(len(name)) // the number of variables bounds these
	}
	for hash := range s.blobs() {
		if _, err := step.Path(t.Context(), File{Hash: hash}); err != nil {
			return err
		}
	}
	for name := range s.Files {
		if strings.HasSuffix(name, ".pyc") || strings.HasSuffix(name, ".so") {
			return fmt.Errorf("%q could be loaded unread", name)
		}
	}
	if plan, err := step.plan(); err != nil || !json.Valid(plan) || size > limits.Bytes || len(s.Files) > limits.Files {
		return fmt.Errorf("it has %d bytes, and its plan is %s: %w", size, plan, err)
	}
	return nil
}
