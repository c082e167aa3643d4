package outline

import (
	"reflect"
	"slices"
	"testing"

	"github.com/mayfly-sandbox/mayfly/policy"
)

// No outline hides an import that comes before or after it, and its facts are always the same.
func FuzzImportsAreFound(f *testing.F) {
	f.Add([]byte("\x0c\x01\x00\x03a.b\x0d\x01\x00\x01*\x0b\x01\x00\x00"))
	f.Add([]byte("\x03\x01\x00\x01x\x0a\x01\x01\x0a__import__\x0e\x01\x01\x00"))
	f.Fuzz(func(t *testing.T, program []byte) {
		if _, err := Read(t.Context(), []Source{{Program: program}}); err != nil {
			return
		}
		const statement, call = "\x0c\x01\x00\x05first", "\x02\x01\x00\x0a__import__\x03\x01\x00\x04last\x09\x01\x01\x00"
		sources := []Source{{Program: slices.Concat([]byte(statement), program, []byte(call))}}
		facts, err := Read(t.Context(), sources)
		if again, _ := Read(t.Context(), sources); err != nil || !reflect.DeepEqual(facts, again) {
			t.Fatalf("%+v, and then %+v: %v", facts, again, err)
		}
		for _, name := range []string{"first", "last"} {
			if !slices.ContainsFunc(facts.Imports, func(use policy.Use) bool { return use.Name == name }) {
				t.Fatalf("%s is not in %+v", name, facts)
			}
		}
	})
}
