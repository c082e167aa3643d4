package cases

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const twoCases = `"""About the file."""

# case: first
# stdout: "1\n"
# input: a.txt = "one\ttwo"
# input: b.txt = plain
print(1)
# stdout: a comment in the code

# case: second
2
`

func TestReadSplitsAFileIntoCases(t *testing.T) {
	files := fstest.MapFS{"folder/basics.py": {Data: []byte(twoCases)}}
	all := Read(t, files, "folder/*.py", []string{"stdout", "input"})
	if len(all) != 2 || all[0].Name != "basics/first" || all[1].Name != "basics/second" {
		t.Fatalf("the cases are %+v", all)
	}

	first := all[0]
	if first.Code != "print(1)\n# stdout: a comment in the code\n" {
		t.Errorf("the code is %q", first.Code)
	}
	if got := first.All("stdout"); !slices.Equal(got, []string{"1\n"}) {
		t.Errorf("stdout is %q", got)
	}
	if got := first.Files(); !maps.Equal(got, map[string]string{"a.txt": "one\ttwo", "b.txt": "plain"}) {
		t.Errorf("the inputs are %q", got)
	}
	if got, ok := all[1].Get("stdout"); ok {
		t.Errorf("the second case has the stdout %q", got)
	}
}

func TestAMisspeltKeyIsAnError(t *testing.T) {
	_, err := parse("basics", "first\n# stdot: 1\nprint(1)\n", []string{"stdout"})
	if err == nil || !strings.Contains(err.Error(), `basics/first: unknown key "stdot"`) {
		t.Errorf("the error is %v", err)
	}
}
