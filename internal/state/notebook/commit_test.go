package notebook

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-sandbox/mayfly/internal/state/digest"
	"github.com/mayfly-sandbox/mayfly/internal/testkit/teststore"
)

func TestTheBiggestAdditionsAreLeftUntilTheRestFits(t *testing.T) {
	s := teststore.Open(t)
	notebooks := NewStore(s, Limits{Bytes: 1000, Files: 5, Count: 1, Definitions: true})
	takeStep(t, notebooks, Report{Groups: []ReportedGroup{dataGroup("old", strings.Repeat("o", 600))}})

	report := Report{
		Variables: map[string]Variable{"f": definition(strings.Repeat("f", 450))},
		Groups:    []ReportedGroup{dataGroup("big", strings.Repeat("b", 500)), dataGroup("small", "s")},
	}
	// The two files have one content, which counts once.
	content := strings.Repeat("c", 300)
	left := takeStep(t, notebooks, report, output("a", content), output("b", content))
	if size := stored(t, s).Size(); left != "big f" || size > 1000 {
		t.Errorf("%q is left behind, and %d bytes are kept", left, size)
	}
}

func TestReferencesToPartsCannotSwellAState(t *testing.T) {
	s := teststore.Open(t)
	notebooks := NewStore(s, testLimits)
	step := begin(t, notebooks)
	var parts []string
	for i := range 50 {
		parts = append(parts, sendPart(t, step, fmt.Sprint(i)))
	}
	var report Report
	for i := range maxVariables {
		group := dataGroup(fmt.Sprint("v", i), fmt.Sprint(i))
		group.Parts = parts
		report.Groups = append(report.Groups, group)
	}
	left := finish(t, step, report)
	if groups := len(stored(t, s).Groups); groups == maxVariables || !strings.HasSuffix(left, " ...") {
		t.Errorf("%d groups are kept, and the losses end in %q", groups, left[max(0, len(left)-20):])
	}
}

func TestWhatHoldsAReplacedDefinitionIsLeftBehind(t *testing.T) {
	s := teststore.Open(t)
	notebooks := NewStore(s, testLimits)
	instance := func(name, class string) ReportedGroup {
		group := dataGroup(name, name)
		group.Uses = []string{class}
		return group
	}
	takeStep(t, notebooks, Report{
		Variables: map[string]Variable{"A": definition("A"), "B": definition("B"), "C": definition("C")},
		Groups: []ReportedGroup{
			{States: []string{"B"}, Uses: []string{"A"}},
			instance("a", "A"), instance("b", "B"), instance("c", "C"),
		},
	})

	if left := takeStep(t, notebooks, Report{Variables: map[string]Variable{"A": definition("A")}}); left != "" {
		t.Errorf("the same source again loses %q", left)
	}
	replacing := Report{
		Variables: map[string]Variable{"A": definition("another A")},
		Groups:    []ReportedGroup{instance("fresh", "A")},
	}
	if left := takeStep(t, notebooks, replacing); left != "B a b" {
		t.Errorf("another source loses %q", left)
	}
	if left := takeStep(t, notebooks, Report{Gone: []string{"C"}}); left != "c" {
		t.Errorf("deleting a class loses %q", left)
	}
}

func TestEditedInputsAreRemembered(t *testing.T) {
	s := teststore.Open(t)
	notebooks := NewStore(s, Limits{Bytes: 100, Files: 10, Count: 1})
	expect := func(want map[string]string) {
		t.Helper()
		if got := stored(t, s).Edited; !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	original := digest.Text("1")

	inputs := []Content{input("changed", "1"), input("removed", "1"), input("kept", "1")}
	takeStep(t, notebooks, Report{Removed: []string{"removed"}}, append(inputs, output("changed", "2"))...)
	takeStep(t, notebooks, Report{}, output("changed", "3"), output("new", "1"))
	expect(map[string]string{"changed": original, "removed": original})

	// An edit that does not fit is gone, and an input that is given anew has none.
	takeStep(t, notebooks, Report{}, input("removed", "4"), output("changed", strings.Repeat("x", 200)))
	expect(nil)
}

func TestFolders(t *testing.T) {
	s := teststore.Open(t)
	notebooks := NewStore(s, testLimits)
	if left := takeStep(t, notebooks, Report{Folders: []string{"a/b", "../c", "/d"}}); left != "../c /d" {
		t.Errorf("%q is left behind", left)
	}
	takeStep(t, notebooks, Report{}) // from a runner that does not look for folders
	if folders := stored(t, s).Folders; !slices.Equal(folders, []string{"a/b"}) {
		t.Error(folders)
	}
	takeStep(t, notebooks, Report{Folders: []string{}})
	if folders := stored(t, s).Folders; len(folders) > 0 {
		t.Error(folders)
	}
}
